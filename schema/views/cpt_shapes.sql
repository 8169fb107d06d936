-- One row per CPT, with its parents in the file's order and their states.
CREATE VIEW cpt_shapes AS
WITH listed AS (
    SELECT structure, variable, unnest(parents) AS parent, generate_subscripts(parents, 1) AS place
    FROM stored_cpts
),

domains AS (
    SELECT
        l.structure,
        l.variable,
        list(v.states ORDER BY l.place) AS parent_states,
        list(len(v.states) ORDER BY l.place) AS sizes
    FROM listed AS l
    INNER JOIN stored_variables AS v ON l.structure = v.structure AND l.parent = v.variable
    GROUP BY l.structure, l.variable
)

SELECT
    c.structure,
    c.variable,
    v.states,
    c.parents,
    coalesce(d.parent_states, []) AS parent_states,
    coalesce(d.sizes, []) AS sizes,
    -- How far `configuration` moves from one state of a parent to the next.
    list_transform(
        coalesce(d.sizes, []), lambda size, i: coalesce(list_product(d.sizes[i + 1:]), 1)::BIGINT
    ) AS strides,
    coalesce(list_product(d.sizes), 1)::BIGINT AS configurations,
    c.exact
FROM stored_cpts AS c
INNER JOIN stored_variables AS v USING (structure, variable)
LEFT JOIN domains AS d USING (structure, variable);
