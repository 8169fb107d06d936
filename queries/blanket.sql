-- Which variables are next to a variable in the moral graph: its Markov blanket?
WITH own_arcs AS (
    SELECT parent, child FROM arcs WHERE structure = $structure
    EXCEPT
    SELECT independent_of, variable FROM csis
    WHERE structure = $structure AND cardinality(context) = 0
),

families AS (
    SELECT list(parent) || [child] AS members FROM own_arcs GROUP BY child
),

adjacent AS (
    SELECT if(a = $variable, b, a) AS variable
    FROM moral_edges
    WHERE structure = $structure AND $variable IN (a, b)
),

-- A vacuous arc joins nothing.
neighbours AS (
    SELECT variable
    FROM adjacent
    WHERE NOT EXISTS (SELECT * FROM arcs WHERE structure = $structure)
        OR EXISTS (SELECT * FROM families WHERE list_has_all(members, [variable, $variable]))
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
