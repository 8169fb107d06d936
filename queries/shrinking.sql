-- Which CPTs shrink most as trees?
WITH leaves AS (
    SELECT variable, count(*) AS leaves
    FROM smallest_leaves
    WHERE structure = $structure
    GROUP BY variable
)

SELECT
    c.variable,
    c.configurations AS "rows",
    l.leaves,
    (c.configurations - l.leaves) * (len(c.states) - 1) AS parameters_saved
FROM cpt_shapes AS c
INNER JOIN leaves AS l USING (variable)
WHERE c.structure = $structure AND l.leaves < c.configurations
ORDER BY parameters_saved DESC, c.variable;
