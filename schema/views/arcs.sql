-- One row per arc of a DAG. One that is not compelled is reversed in some equivalent DAG. One that
-- is not directed claims no direction: it is a -- of a class, or of a learned graph.
CREATE VIEW arcs AS
SELECT
    e.structure,
    e.a AS parent,
    e.b AS child,
    e.compelled,
    e.confidence,
    e.compelled OR NOT s.is_class AS directed
FROM stored_edges AS e
INNER JOIN stored_structures AS s USING (structure)
WHERE s.graph = 'dag';
