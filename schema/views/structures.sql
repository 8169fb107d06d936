-- One row per structure, with how much it holds.
CREATE VIEW structures AS
WITH statement_counts AS (
    SELECT
        structure,
        count(*) FILTER (NOT dependent) AS total,
        count(*) FILTER (dependent) AS dependences,
        count(*) FILTER (stable) AS stable,
        count(*) FILTER (redundant AND NOT dependent) AS redundant
    FROM stored_statements
    GROUP BY structure
)

SELECT
    s.structure,
    s.kind,
    (SELECT count(*) FROM stored_variables AS v WHERE v.structure = s.structure) AS "variables",
    coalesce(c.total, 0) AS "statements",
    coalesce(c.stable, 0) AS stable,
    coalesce(c.redundant, 0) AS redundant,
    s.graph,
    (SELECT count(*) FROM stored_edges AS e WHERE e.structure = s.structure) AS edges,
    (SELECT count(*) FROM stored_cpts AS t WHERE t.structure = s.structure) AS cpts,
    s.data_rows,
    s.learned,
    s.source,
    coalesce(c.dependences, 0) AS "dependences",
    s.source_rows,
    (SELECT count(*) FROM stored_stated_csis AS x WHERE x.structure = s.structure) AS stated_csis
FROM stored_structures AS s
LEFT JOIN statement_counts AS c USING (structure);
