-- One row per variable of a structure. Its states come from CPTs, data or a declaration.
CREATE VIEW variables AS
SELECT
    structure,
    variable,
    states,
    latent,
    scale,
    coalesce(list_contains(roles, 'selected'), false) AS selected,
    coalesce(list_contains(roles, 'exposure'), false) AS exposure,
    coalesce(list_contains(roles, 'outcome'), false) AS outcome
FROM stored_variables;
