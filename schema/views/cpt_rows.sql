-- One row per probability: that of `state` when the parents are as in `parents`.
CREATE VIEW cpt_rows AS
SELECT
    c.structure,
    c.variable,
    context_of(c.parents, c.parent_states, c.strides, -1, d.configuration) AS parents,
    unnest(c.states) AS state,
    unnest(d.probabilities) AS probability,
    d.observations
FROM stored_distributions AS d
INNER JOIN cpt_shapes AS c USING (structure, variable);
