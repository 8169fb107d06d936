-- One row per arc of a DAG.
CREATE VIEW arcs AS
SELECT e.structure, e.a AS parent, e.b AS child
FROM stored_edges AS e
INNER JOIN stored_structures AS s USING (structure)
WHERE s.graph = 'dag';
