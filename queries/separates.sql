-- Which stored statements have two variables on opposite sides, and given what?
SELECT given, stable, statement
FROM statements
WHERE structure = $structure
    AND (
        (list_contains(a, $a) AND list_contains(b, $b))
        OR (list_contains(a, $b) AND list_contains(b, $a))
    )
ORDER BY len(given), statement;
