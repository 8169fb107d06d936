-- A set of a structure's variables as bits.
CREATE MACRO stored_mask(structure_name, set_names) AS (
    SELECT coalesce(sum(bit_value), 0)::BIGINT
    FROM stored_bits
    WHERE bit_structure = structure_name AND list_contains(set_names::VARCHAR[], bit_name)
);
