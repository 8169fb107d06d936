-- One row per variable among a structure's first 20, with its bit.
CREATE VIEW stored_bits AS
SELECT structure AS bit_structure, variable AS bit_name, 1::BIGINT << number AS bit_value
FROM stored_variables
WHERE number < 20;
