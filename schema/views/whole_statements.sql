-- One row per row of stored_statements, with the side that a large DAG leaves unlisted filled in.
CREATE VIEW whole_statements AS
SELECT
    s.* REPLACE (
        CASE WHEN len(s.b) > 0 OR NOT s.of_graph THEN s.b ELSE list_filter(
            d.by_name[v.start:v.start + v.size - 1],
            lambda i: d.places[v.start + i] < d.places[v.start + s.a[1]]
                AND NOT list_contains(s.given, i)
        ) END AS b
    ),
    v.start
FROM stored_statements AS s
INNER JOIN variable_starts AS v USING (structure)
CROSS JOIN variable_directory AS d;
