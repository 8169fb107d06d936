-- Which statements mention a variable?
SELECT statement, stable, redundant, source
FROM (
    SELECT structure, statement, stable, redundant, source, a || b || given AS named
    FROM statements
    UNION ALL
    SELECT
        structure, regexp_replace(statement, '^stable: ', ''), starts_with(statement, 'stable: '),
        false, source, a || b || given || map_keys(context)
    FROM stated_csis
)
WHERE structure = $structure AND list_contains(named, $variable)
ORDER BY list_unique(named), statement;
