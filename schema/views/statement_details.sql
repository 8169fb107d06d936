-- One row per statement of either kind, with its number.
CREATE VIEW statement_details AS
SELECT
    s.structure,
    s.number,
    CASE WHEN s.dependent THEN 'not: ' ELSE '' END
        || array_to_string(list_transform(s.a, lambda i: d.labels[s.start + i]), ', ')
        || ' _||_ ' || array_to_string(list_transform(s.b, lambda i: d.labels[s.start + i]), ', ')
        || CASE WHEN len(s.given) = 0 THEN '' ELSE
            ' | ' || array_to_string(list_transform(s.given, lambda i: d.labels[s.start + i]), ', ')
        END AS statement,
    list_transform(s.a, lambda i: d.names[s.start + i]) AS a,
    list_transform(s.b, lambda i: d.names[s.start + i]) AS b,
    list_transform(s.given, lambda i: d.names[s.start + i]) AS given,
    s.stable,
    s.redundant,
    CASE
        WHEN s.merged_from IS NOT NULL THEN s.merged_from
        WHEN s.origin = 'file' THEN owner.source || ', line ' || s.line
        ELSE s.origin
    END AS source,
    s.dependent,
    coalesce(s.weight, 1) AS weight,
    s.note,
    s.change
FROM whole_statements AS s
INNER JOIN stored_structures AS owner USING (structure)
CROSS JOIN variable_directory AS d;
