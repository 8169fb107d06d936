-- One row per structure: what `separated` and `lattice_covers` can be asked of it.
CREATE VIEW stored_scopes AS
WITH names AS (
    SELECT
        structure,
        list(variable ORDER BY number) AS every,
        list(variable) FILTER (list_contains(roles, 'selected')) AS selected,
        bool_or(latent) AS has_latent
    FROM stored_variables
    GROUP BY structure
),

premises AS (
    SELECT structure, bool_and(stable) AS are_stable, bool_and(of_graph) AS are_of_graph
    FROM stored_statements
    WHERE NOT dependent
    GROUP BY structure
)

SELECT
    s.structure AS scope_structure,
    n.every AS scope_names,
    coalesce(n.selected, []) AS scope_selected,
    s.graph_in_force AS scope_has_graph,
    coalesce(p.are_of_graph, true) AS scope_is_only_graph,
    coalesce(p.are_stable, true) AND NOT n.has_latent AND n.selected IS NULL
        AND s.structure NOT IN (SELECT structure FROM stored_csis)
        AND s.structure NOT IN (SELECT structure FROM stored_stated_csis)
        AS scope_is_stable
FROM stored_structures AS s
INNER JOIN names AS n USING (structure)
LEFT JOIN premises AS p USING (structure);
