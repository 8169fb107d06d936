-- Which of a structure's claims have been tested, on which data, and with what result?
SELECT structure AS data, statement, verdict, p, effect, effect_at_most
FROM ci_tests
-- A learned graph claims what its own data rejects, though `implies` would not say so.
WHERE CASE
    WHEN NOT stable AND cardinality(context) = 0 AND separated($structure, a, b, given) THEN true
    ELSE implies($structure, statement) = 'implied'
END
ORDER BY p NULLS LAST, statement, data;
