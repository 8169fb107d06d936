-- Which statements hold a set, given as names with commas between, in their lattice?
SELECT statement, stable, redundant
FROM statements_covering(
    $structure,
    list_filter(list_transform(string_split($names, ','), lambda n: trim(n)), lambda n: n <> '')
)
ORDER BY statement;
