-- One row per leaf of a CPT's smallest tree. Where `exact` is false, the tree is a greedy one.
CREATE VIEW smallest_leaves AS
SELECT
    c.structure,
    c.variable,
    context_of(c.parents, c.parent_states, c.strides, l.fixed, l.configuration) AS context,
    d.probabilities AS distribution,
    c.exact
FROM stored_leaves AS l
INNER JOIN cpt_shapes AS c USING (structure, variable)
INNER JOIN stored_distributions AS d USING (structure, variable, configuration);
