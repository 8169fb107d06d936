-- Whether the structure's graph separates a from b, given `given`. It is NULL if the structure has
-- no graph in force, or lacks a variable.
CREATE MACRO separated(structure_name, a_names, b_names, given_names) AS
CASE WHEN (
    SELECT scope_has_graph
        AND NOT list_has_any(scope_selected, a_names::VARCHAR[] || b_names::VARCHAR[])
        AND stored_is_statement(
            scope_names, a_names::VARCHAR[], b_names::VARCHAR[], given_names::VARCHAR[]
        )
    FROM stored_scopes
    WHERE scope_structure = structure_name
-- The walk does not depend on b, so questions that differ only there share one.
) THEN NOT list_has_any(
    (
        SELECT list(walk_node)
        FROM stored_reach(structure_name, a_names::VARCHAR[], given_names::VARCHAR[])
    ),
    b_names::VARCHAR[]
) END;
