-- Which tested statements does the data contradict, and how strongly?
SELECT statement, effect, p, "rows"
FROM ci_tests
WHERE structure = $structure AND verdict = 'dependent'
ORDER BY effect DESC, statement;
