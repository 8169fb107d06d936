-- Which structures imply a statement, which do not, and which cannot say?
SELECT implies(structure, $statement) AS answer, list(structure ORDER BY structure) AS structures
FROM structures
GROUP BY answer
HAVING answer IS NOT NULL
ORDER BY answer;
