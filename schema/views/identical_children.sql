-- One row per node that Algorithm 1 removes: in `context`, the subtrees of `parent` are identical.
CREATE VIEW identical_children AS
SELECT
    t.structure,
    t.variable,
    context_of(c.parents, c.parent_states, c.strides, n.fixed, n.configuration) AS context,
    c.parents[n.parent] AS parent
FROM stored_cpts AS t
CROSS JOIN refined_nodes(t.structure, t.variable, NULL) AS n
INNER JOIN cpt_shapes AS c ON t.structure = c.structure AND t.variable = c.variable
WHERE n.identical;
