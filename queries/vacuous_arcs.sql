-- Which arcs change no probability at all?
SELECT independent_of AS parent, variable AS child
FROM csis
WHERE structure = $structure AND cardinality(context) = 0
ORDER BY child, parent;
