-- One row per statement, with its number.
CREATE VIEW statement_details AS
-- All names are in one list that every row shares. A list for each structure would be copied to
-- each of its statements by the join.
WITH directory AS (
    SELECT
        list(variable ORDER BY structure, number) AS names,
        list(label ORDER BY structure, number) AS labels
    FROM stored_variables
),

starts AS (
    SELECT structure, (sum(count(*)) OVER (ORDER BY structure) - count(*) + 1)::BIGINT AS start
    FROM stored_variables
    GROUP BY structure
),

placed AS (
    SELECT s.*, starts.start, owner.source AS file
    FROM stored_statements AS s
    INNER JOIN starts USING (structure)
    INNER JOIN stored_structures AS owner USING (structure)
)

SELECT
    s.structure,
    s.number,
    array_to_string(list_transform(s.a, lambda i: d.labels[s.start + i]), ', ')
        || ' _||_ ' || array_to_string(list_transform(s.b, lambda i: d.labels[s.start + i]), ', ')
        || CASE WHEN len(s.given) = 0 THEN '' ELSE
            ' | ' || array_to_string(list_transform(s.given, lambda i: d.labels[s.start + i]), ', ')
        END AS statement,
    list_transform(s.a, lambda i: d.names[s.start + i]) AS a,
    list_transform(s.b, lambda i: d.names[s.start + i]) AS b,
    list_transform(s.given, lambda i: d.names[s.start + i]) AS given,
    s.stable,
    s.redundant,
    CASE WHEN s.origin = 'file' THEN s.file || ', line ' || s.line ELSE s.origin END AS source
FROM placed AS s
CROSS JOIN directory AS d;
