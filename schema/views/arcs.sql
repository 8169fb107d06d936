-- One row per arc of a DAG. One that is not compelled is reversed in some equivalent DAG.
CREATE VIEW arcs AS
SELECT e.structure, e.a AS parent, e.b AS child, e.compelled, e.confidence
FROM stored_edges AS e
INNER JOIN stored_structures AS s USING (structure)
WHERE s.graph = 'dag';
