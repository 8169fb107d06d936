-- One row per store, with lists of all its variables.
CREATE VIEW variable_directory AS
-- Every row of a join shares these. A list for each structure would be copied to each of its rows.
SELECT
    list(variable ORDER BY structure, number) AS names,
    list(label ORDER BY structure, number) AS labels,
    list(place ORDER BY structure, number) AS places,
    list(number ORDER BY structure, name_rank) AS by_name
FROM stored_variables;
