-- Which statements mention a variable?
SELECT statement, stable, redundant, source
FROM statements
WHERE structure = $structure AND list_contains(a || b || given, $variable)
ORDER BY len(a) + len(b) + len(given), statement;
