-- What can be queried?
SELECT view_name AS relation, comment AS holds
FROM duckdb_views()
WHERE NOT internal AND NOT starts_with(view_name, 'stored_')
UNION
SELECT function_name || '(' || array_to_string(parameters, ', ') || ')', comment
FROM duckdb_functions()
WHERE function_type IN ('macro', 'table_macro') AND NOT internal AND comment IS NOT NULL
    AND NOT starts_with(function_name, 'stored_')
UNION
SELECT structure, 'One row per row of this data set.'
FROM structures
WHERE kind = 'data'
ORDER BY relation;
