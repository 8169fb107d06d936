-- Whether the lattices of the structure's stable statements cover that of a _||_ b | given, so that
-- they imply it. It is NULL if a premise is not stable, a variable is lacking, or there are over 20.
CREATE MACRO lattice_covers(structure_name, a_names, b_names, given_names) AS
CASE
    WHEN (
        SELECT scope_is_stable AND len(scope_names) <= 20
            AND stored_is_statement(
                scope_names, a_names::VARCHAR[], b_names::VARCHAR[], given_names::VARCHAR[]
            )
        FROM stored_scopes
        WHERE scope_structure = structure_name
    ) IS NOT true THEN NULL
    WHEN NOT EXISTS (
        FROM stored_uncovered(structure_name), (
            SELECT
                stored_mask(structure_name, a_names) AS asked_a,
                stored_mask(structure_name, b_names) AS asked_b,
                stored_mask(structure_name, given_names) AS asked_given
        ) AS stored_asked
        WHERE set_bits & asked_given = asked_given
            AND set_bits & asked_a <> asked_a AND set_bits & asked_b <> asked_b
    ) THEN true
    -- A Markov network says more than its stored statements do.
    WHEN separated(structure_name, a_names, b_names, given_names) THEN true
    WHEN (
        SELECT scope_is_only_graph OR NOT scope_has_graph
        FROM stored_scopes
        WHERE scope_structure = structure_name
    ) THEN false
END;
