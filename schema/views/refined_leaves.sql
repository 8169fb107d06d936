-- One row per leaf of a CPT's tree after Algorithm 1, with the parents in the file's order.
CREATE VIEW refined_leaves AS
SELECT
    n.structure,
    n.variable,
    context_of(c.parents, c.parent_states, c.strides, n.fixed, n.configuration) AS context,
    d.probabilities AS distribution
FROM refined_nodes AS n
INNER JOIN cpt_shapes AS c USING (structure, variable)
INNER JOIN stored_distributions AS d USING (structure, variable, configuration)
WHERE n.removed_parent IS NULL;
