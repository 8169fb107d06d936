-- One row per leaf of a CPT's tree whose branches take sets of states.
CREATE VIEW grouped_leaves AS
SELECT
    c.structure,
    c.variable,
    map_from_entries(list_transform(
        list_filter(range(1, len(c.parents) + 1), lambda i: len(l.states[i]) > 0),
        lambda i: (c.parents[i], list_transform(l.states[i], lambda k: c.parent_states[i][k + 1]))
    )) AS context,
    d.probabilities AS distribution
FROM stored_grouped_leaves AS l
INNER JOIN cpt_shapes AS c USING (structure, variable)
INNER JOIN stored_distributions AS d USING (structure, variable, configuration)
UNION ALL
SELECT
    structure,
    variable,
    map(map_keys(context), list_transform(map_values(context), lambda state: [state])),
    distribution
FROM smallest_leaves
ANTI JOIN stored_grouped_leaves USING (structure, variable);
