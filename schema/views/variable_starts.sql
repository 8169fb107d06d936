-- One row per structure: where its variables start in the lists of `variable_directory`.
CREATE VIEW variable_starts AS
SELECT
    structure,
    count(*) AS size,
    (sum(count(*)) OVER (ORDER BY structure) - count(*) + 1)::BIGINT AS start
FROM stored_variables
GROUP BY structure;
