-- One row per kind of damage to the tables of a structure. `cistore check` finds more.
CREATE VIEW problems AS
WITH owners AS (
    SELECT structure FROM stored_variables
    UNION SELECT structure FROM stored_statements
    UNION SELECT structure FROM stored_edges
    UNION SELECT structure FROM stored_cpts
    UNION SELECT structure FROM stored_distributions
    UNION SELECT structure FROM stored_leaves
    UNION SELECT structure FROM stored_csis
    UNION SELECT structure FROM stored_stated_csis
    UNION SELECT structure FROM stored_tests
    UNION SELECT structure FROM stored_knowledge
    UNION SELECT structure FROM stored_links
    UNION SELECT structure FROM stored_counts
    UNION SELECT structure FROM stored_grouped_leaves
),

sizes AS (
    SELECT
        structure,
        count(*) AS size,
        count(DISTINCT variable) = size AND count(DISTINCT number) = size
            AND min(number) = 0 AND max(number) = size - 1 AS in_order
    FROM stored_variables
    GROUP BY structure
),

members AS (
    SELECT s.*, s.a || s.b || s.given AS numbers, coalesce(sizes.size, 0) AS size
    FROM stored_statements AS s
    LEFT JOIN sizes USING (structure)
),

references_to_variables AS (
    SELECT structure, unnest([a, b]) AS variable FROM stored_edges
    UNION SELECT structure, unnest(parents || [variable]) FROM stored_cpts
    UNION SELECT structure, unnest(a || b || given || map_keys(context)) FROM stored_stated_csis
),

references_to_cpts AS (
    SELECT structure, variable FROM stored_distributions
    UNION SELECT structure, variable FROM stored_leaves
    UNION SELECT structure, variable FROM stored_csis
),

cpt_arcs AS (
    SELECT structure, unnest(parents) AS a, variable AS b FROM stored_cpts
),

edges_into_cpts AS (
    SELECT e.structure, e.a, e.b
    FROM stored_edges AS e
    SEMI JOIN stored_cpts AS c ON e.structure = c.structure AND e.b = c.variable
),

tables_of_rows AS (
    SELECT
        c.structure,
        c.variable,
        count(*) = c.configurations AND count(DISTINCT d.configuration) = c.configurations
            AND min(d.configuration) = 0 AND max(d.configuration) = c.configurations - 1
            AS complete,
        bool_and(
            len(d.probabilities) = len(c.states) AND list_count(d.probabilities) = len(c.states)
            AND list_min(d.probabilities) >= 0 AND abs(list_sum(d.probabilities) - 1) <= 0.001002
        ) AS normalised
    FROM cpt_shapes AS c
    LEFT JOIN stored_distributions AS d USING (structure, variable)
    GROUP BY c.structure, c.variable, c.configurations
)

SELECT structure, 'Rows belong to this structure, which does not exist.' AS problem
FROM owners ANTI JOIN stored_structures USING (structure)
UNION
SELECT structure, 'Its kind, or the kind of its graph, is not one that cistore knows.'
FROM stored_structures
WHERE kind NOT IN ('statements', 'network', 'graph', 'cpt', 'data')
    OR graph NOT IN ('dag', 'markov') OR (graph_in_force AND graph IS NULL)
UNION
SELECT structure, 'Its variables are repeated, or not numbered from 0 without gaps.'
FROM sizes WHERE NOT in_order
UNION
SELECT structure, 'A statement names a variable that does not exist.'
FROM members
WHERE list_min(numbers) < 0 OR list_max(numbers) >= size OR list_count(numbers) < len(numbers)
UNION
SELECT structure, 'A statement has an empty side, or sets that overlap.'
FROM members WHERE len(a) = 0 OR (len(b) = 0 AND NOT of_graph) OR list_unique(numbers) < len(numbers)
UNION
SELECT structure, 'A statement is stored twice.'
FROM stored_statements
GROUP BY structure, dependent, least(a, b), greatest(a, b), given HAVING count(*) > 1
UNION
SELECT structure, 'Two statements have the same number.'
FROM stored_statements GROUP BY structure, number HAVING count(*) > 1
UNION
SELECT structure, 'An edge, a CPT or a CSI names ' || variable || ', which is not a variable.'
FROM references_to_variables ANTI JOIN stored_variables USING (structure, variable)
UNION
SELECT structure, 'Rows belong to a CPT of ' || variable || ', which does not exist.'
FROM references_to_cpts ANTI JOIN stored_cpts USING (structure, variable)
UNION
SELECT structure, 'The arcs into ' || b || ' are not the parents in its CPT.'
FROM (
    (SELECT * FROM cpt_arcs EXCEPT ALL SELECT * FROM edges_into_cpts)
    UNION ALL
    (
        -- A learned table may have no room for some of its variable's parents.
        SELECT * FROM edges_into_cpts
        WHERE structure NOT IN (SELECT structure FROM stored_structures WHERE learned = 'network')
        EXCEPT ALL SELECT * FROM cpt_arcs
    )
)
UNION
SELECT structure, 'The CPT of ' || variable || ' has a missing or repeated row.'
FROM tables_of_rows WHERE complete IS NOT true
UNION
SELECT structure, 'The CPT of ' || variable || ' has a row that is not a distribution.'
FROM tables_of_rows WHERE NOT normalised;
