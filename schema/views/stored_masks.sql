-- One row per independence of a structure of up to 20 variables, with its sets as bits.
CREATE VIEW stored_masks AS
SELECT
    structure AS mask_structure,
    list_sum(list_transform(a, lambda i: 1::BIGINT << least(i, 20)))::BIGINT AS mask_a,
    list_sum(list_transform(b, lambda i: 1::BIGINT << least(i, 20)))::BIGINT AS mask_b,
    coalesce(list_sum(list_transform(given, lambda i: 1::BIGINT << least(i, 20))), 0)::BIGINT
        AS mask_given
FROM stored_statements
WHERE NOT dependent AND structure IN (
    SELECT structure FROM stored_variables GROUP BY structure HAVING count(*) <= 20
);
