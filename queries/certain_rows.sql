-- Under which states of its parents is a variable certain?
SELECT variable, state, parents
FROM cpt_rows
WHERE structure = $structure AND probability = 1
ORDER BY variable, state, parents::VARCHAR;
