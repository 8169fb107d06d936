-- One row per node that Algorithm 1 removes: in `context`, the subtrees of `parent` are identical.
CREATE VIEW identical_children AS
SELECT
    n.structure,
    n.variable,
    context_of(c.parents, c.parent_states, c.strides, n.fixed, n.configuration) AS context,
    c.parents[n.removed_parent] AS parent
FROM refined_nodes AS n
INNER JOIN cpt_shapes AS c USING (structure, variable)
WHERE n.removed_parent IS NOT NULL;
