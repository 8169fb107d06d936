-- Which states switch off the most arcs by themselves?
SELECT
    map_keys(context)[1] AS variable,
    map_values(context)[1] AS state,
    count(*) AS arcs,
    list(independent_of || ' -> ' || csis.variable ORDER BY csis.variable, independent_of) AS which
FROM csis
WHERE structure = $structure AND cardinality(context) = 1 AND possible
GROUP BY context
ORDER BY arcs DESC, map_keys(context), map_values(context);
