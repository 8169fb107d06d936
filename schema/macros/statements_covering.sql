-- One row per statement whose lattice holds the set of variables `members`.
CREATE MACRO statements_covering(of_structure, members) AS TABLE
SELECT d.statement, d.stable, d.redundant
FROM statement_details AS d
WHERE d.structure = of_structure AND d.number IN (
    SELECT s.number
    FROM whole_statements AS s
    -- Looking a number up in a list of flags takes the same time whatever the size of the set.
    CROSS JOIN (
        SELECT list(list_contains(members::VARCHAR[], v.variable) ORDER BY v.number) AS inside
        FROM stored_variables AS v
        WHERE v.structure = of_structure
    ) AS f
    WHERE s.structure = of_structure AND NOT s.dependent
        AND NOT list_contains(list_transform(s.given, lambda i: f.inside[i + 1]), false)
        AND list_contains(list_transform(s.a, lambda i: f.inside[i + 1]), false)
        AND list_contains(list_transform(s.b, lambda i: f.inside[i + 1]), false)
)
UNION ALL
-- This adds no row. It is here to refuse a misspelt name.
SELECT NULL, NULL, NULL
FROM (SELECT list(v.variable) AS names FROM stored_variables AS v WHERE v.structure = of_structure) AS k
WHERE CASE
    WHEN list_has_all(k.names, members::VARCHAR[]) THEN false
    ELSE error('statements_covering needs a structure, and a list of names of its variables.')
END;
