-- One row per node that an open path reaches from the nodes `sources`.
CREATE MACRO stored_reach(reach_structure, reach_sources, reach_given) AS TABLE
WITH RECURSIVE stored_walk (walk_node, walk_came_down) AS (
    SELECT unnest(reach_sources), false
    UNION
    SELECT move_target, move_goes_down
    FROM stored_walk
    INNER JOIN stored_moves ON move_node = walk_node AND move_came_down = walk_came_down
    WHERE move_structure = reach_structure
        AND move_if_given = (move_is_selected OR list_contains(reach_given, move_node))
)

SELECT walk_node FROM stored_walk;
