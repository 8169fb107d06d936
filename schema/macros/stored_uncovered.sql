-- One row per set of a small structure's variables that no statement's lattice holds, as bits.
CREATE MACRO stored_uncovered(uncovered_structure) AS TABLE
SELECT set_bits
FROM (
    SELECT unnest(range(1::BIGINT << len(scope_names))) AS set_bits
    FROM stored_scopes
    WHERE scope_structure = uncovered_structure AND scope_is_stable AND len(scope_names) <= 20
) AS stored_sets
WHERE NOT EXISTS (
    FROM stored_masks
    WHERE mask_structure = uncovered_structure AND set_bits & mask_given = mask_given
        AND set_bits & mask_a <> mask_a AND set_bits & mask_b <> mask_b
);
