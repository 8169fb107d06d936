-- One row per step that an open path can take in a graph in force, as in Shachter's Bayes ball.
CREATE VIEW stored_moves AS
-- The names here are unlike any that a caller of `separated` would pass, as those would be captured.
WITH edges AS (
    SELECT e.structure, e.a, e.b, s.graph = 'dag' AS is_arc
    FROM stored_edges AS e
    INNER JOIN stored_structures AS s USING (structure)
    ANTI JOIN (FROM stored_csis WHERE fixed = 0) AS vacuous
        ON e.structure = vacuous.structure
        AND e.a = vacuous.independent_of AND e.b = vacuous.variable
    WHERE s.graph_in_force
),

moves (structure, node, came_down, if_given, target, goes_down) AS (
    SELECT structure, a, false, false, b, is_arc FROM edges
    UNION ALL SELECT structure, b, false, false, a, false FROM edges
    UNION ALL SELECT structure, a, true, false, b, true FROM edges WHERE is_arc
    -- A path that comes down to a given node turns back up, which opens the colliders above it.
    UNION ALL SELECT structure, b, true, true, a, false FROM edges WHERE is_arc
)

SELECT
    m.structure AS move_structure,
    m.node AS move_node,
    m.came_down AS move_came_down,
    m.if_given AS move_if_given,
    coalesce(list_contains(v.roles, 'selected'), false) AS move_is_selected,
    m.target AS move_target,
    m.goes_down AS move_goes_down
FROM moves AS m
INNER JOIN stored_variables AS v ON m.structure = v.structure AND m.node = v.variable;
