-- One row per minimal context in which a variable ignores a parent. An empty one is a vacuous arc.
CREATE VIEW csis AS
SELECT
    c.structure,
    c.variable,
    x.independent_of,
    list_filter(
        c.parents, lambda p, i: (x.fixed >> (i - 1)) & 1 = 0 AND p <> x.independent_of
    ) AS given,
    context_of(c.parents, c.parent_states, c.strides, x.fixed, x.configuration) AS context,
    x.observations,
    x.fewest_observations,
    c.exact,
    x.effect_at_most,
    coalesce(x.possible, true) AS possible
FROM stored_csis AS x
INNER JOIN cpt_shapes AS c USING (structure, variable);
