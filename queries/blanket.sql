-- Which variables are next to a variable in the moral graph: its Markov blanket?
WITH neighbours AS (
    SELECT if(a = $variable, b, a) AS variable
    FROM moral_edges
    WHERE structure = $structure AND $variable IN (a, b)
),

own_arcs AS (
    SELECT parent, child FROM arcs WHERE structure = $structure
)

SELECT
    variable,
    CASE
        WHEN variable IN (SELECT parent FROM own_arcs WHERE child = $variable) THEN 'parent'
        WHEN variable IN (SELECT child FROM own_arcs WHERE parent = $variable) THEN 'child'
        WHEN EXISTS (SELECT * FROM own_arcs) THEN 'shares a child'
        ELSE 'neighbour'
    END AS relation
FROM neighbours
ORDER BY relation, variable;
