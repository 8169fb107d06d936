-- One row per variable of a structure. Only CPTs and data give a variable states.
CREATE VIEW variables AS
SELECT structure, variable, states, latent
FROM stored_variables;
