-- One row per statement and set of its lattice: the sets that hold `given` and neither side whole.
CREATE VIEW lattice_members AS
WITH everyone AS (
    SELECT structure, list(variable) AS names
    FROM stored_variables
    GROUP BY structure
),

choices AS (
    SELECT
        s.structure,
        s.statement,
        s.a,
        s.b,
        s.given,
        list_filter(everyone.names, lambda name: NOT list_contains(s.given, name)) AS free
    FROM statements AS s
    INNER JOIN everyone USING (structure)
),

subsets AS (
    SELECT
        *,
        unnest(range(CASE
            WHEN len(free) <= 20 THEN 1::BIGINT << len(free)
            ELSE error(
                'A lattice of ' || structure || ' is too large to list: over 20 variables are '
                || 'outside its conditioning set. Use statements_covering(structure, names), '
                || 'or name a smaller structure in WHERE.'
            )
        END)) AS bits
    FROM choices
),

chosen AS (
    SELECT *, list_filter(free, lambda name, i: (bits >> (i - 1)) & 1 = 1) AS extra
    FROM subsets
)

SELECT structure, statement, list_sort(given || extra) AS member
FROM chosen
WHERE NOT list_has_all(extra, a) AND NOT list_has_all(extra, b);
