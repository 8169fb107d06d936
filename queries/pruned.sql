-- What did pruning mark as redundant?
SELECT statement, stable, source
FROM statement_details
WHERE structure = $structure AND redundant
ORDER BY number;
