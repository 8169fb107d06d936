-- Which pairs does one of two structures make independent, and the other not?
WITH shared AS (
    SELECT variable
    FROM variables
    WHERE structure IN ($first, $second) AND NOT latent AND NOT selected
    GROUP BY variable
    HAVING count(*) = 2
),

-- Each stored statement is split into its pairs.
pairs AS (
    SELECT DISTINCT least(x, y) AS a, greatest(x, y) AS b, given
    FROM statements AS s, unnest(s.a) AS one (x), unnest(s.b) AS other (y)
    WHERE structure IN ($first, $second)
        AND list_has_all((SELECT list(variable) FROM shared), [x, y] || given)
),

answers AS (
    SELECT
        *,
        implies($first, [a], [b], given) AS in_first,
        implies($second, [a], [b], given) AS in_second
    FROM pairs
)

SELECT * FROM answers
WHERE in_first <> in_second
ORDER BY len(given), a, b, given;
