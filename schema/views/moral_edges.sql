-- One row per edge of a Markov network or of a DAG's moral graph, whose separations are stable.
CREATE VIEW moral_edges AS
-- A latent node with no observed descendant is never given, so it marries no parents.
WITH RECURSIVE observable (structure, variable) AS (
    SELECT structure, variable FROM stored_variables WHERE NOT latent
    UNION
    SELECT arcs.structure, arcs.parent
    FROM arcs
    INNER JOIN observable AS o ON arcs.structure = o.structure AND arcs.child = o.variable
),

pairs AS (
    SELECT structure, a, b FROM stored_edges
    UNION ALL
    SELECT one.structure, one.parent, other.parent
    FROM arcs AS one
    INNER JOIN arcs AS other USING (structure, child)
    INNER JOIN observable AS o ON one.structure = o.structure AND one.child = o.variable
    WHERE one.parent < other.parent
)

SELECT DISTINCT p.structure, least(p.a, p.b) AS a, greatest(p.a, p.b) AS b
FROM pairs AS p
INNER JOIN stored_structures AS s USING (structure)
WHERE s.graph_in_force;
