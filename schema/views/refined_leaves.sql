-- One row per leaf of a CPT's tree after Algorithm 1, with the parents in the file's order.
CREATE VIEW refined_leaves AS
SELECT
    t.structure,
    t.variable,
    context_of(c.parents, c.parent_states, c.strides, n.fixed, n.configuration) AS context,
    d.probabilities AS distribution
FROM stored_cpts AS t
CROSS JOIN refined_nodes(t.structure, t.variable, NULL) AS n
INNER JOIN cpt_shapes AS c ON t.structure = c.structure AND t.variable = c.variable
INNER JOIN stored_distributions AS d
    ON t.structure = d.structure AND t.variable = d.variable AND n.configuration = d.configuration
WHERE n.parent IS NULL;
