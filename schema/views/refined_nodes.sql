-- One row per node that Algorithm 1 of Butz and Sanscartier visits in a CPT. A leaf has no `parent`.
-- Parents are tested in the file's order, unless the SQL variable `parent_order` lists them anew.
CREATE VIEW refined_nodes AS
SELECT t.structure, t.variable, visited.*
FROM stored_cpts AS t, LATERAL (
    -- Equal distributions get equal numbers, so subtrees are compared exactly and with no hashes.
    WITH RECURSIVE numbered AS (
        SELECT d.*, dense_rank() OVER (ORDER BY d.probabilities)::INT AS leaf
        FROM stored_distributions AS d
        WHERE d.structure = t.structure AND d.variable = t.variable
    ),

    stored AS (
        SELECT
            any_value(n.structure) AS structure,
            any_value(n.variable) AS variable,
            list(n.leaf ORDER BY n.configuration) AS leaves,
            list(n.configuration ORDER BY n.configuration) AS listed
        FROM numbered AS n
    ),

    shape AS (
        SELECT
            s.*,
            c.sizes,
            c.strides,
            c.configurations,
            list_transform(
                CASE
                    WHEN list_sort(getvariable('parent_order')::VARCHAR[]) = list_sort(c.parents)
                        THEN getvariable('parent_order')::VARCHAR[]
                    ELSE c.parents
                END,
                lambda p: list_position(c.parents, p)
            )::BIGINT[] AS places
        FROM stored AS s
        LEFT JOIN cpt_shapes AS c ON s.structure = c.structure AND s.variable = c.variable
    ),

    -- A node carries the leaves under it, and the parents that are still to be tested.
    nodes (leaves, places, sizes, strides, fixed, configuration) AS (
        SELECT
            CASE
                WHEN s.listed IS NULL OR s.listed IS DISTINCT FROM range(s.configurations)
                    THEN error('The CPT of ' || t.variable || ' has a missing or repeated row.')
                WHEN s.places = list_sort(s.places) THEN s.leaves
                -- Another order of the parents lists the same leaves in another order.
                ELSE list_select(s.leaves, list_reduce(
                    list_transform(
                        s.places,
                        lambda i: range(0, s.sizes[i] * s.strides[i], s.strides[i])
                    ),
                    lambda rows, steps: flatten(
                        list_transform(rows, lambda r: list_transform(steps, lambda step: r + step))
                    ),
                    [1::BIGINT]
                ))
            END,
            s.places::TINYINT[],
            list_select(s.sizes, s.places)::INT[],
            list_select(s.strides, s.places)::INT[],
            0::BIGINT,
            0::BIGINT
        FROM shape AS s
        UNION ALL
        -- A node whose children are identical is replaced by its first child.
        SELECT
            c.leaves[c.child * c.width + 1:(c.child + 1) * c.width],
            c.places[2:],
            c.sizes[2:],
            c.strides[2:],
            CASE WHEN c.identical THEN c.fixed ELSE c.fixed | (1::BIGINT << (c.places[1] - 1)) END,
            c.configuration + c.child * c.strides[1]
        FROM (
            SELECT
                p.*,
                len(p.leaves) // p.sizes[1] AS width,
                unnest(range(CASE WHEN p.identical THEN 1 ELSE p.sizes[1] END)) AS child
            FROM (
                SELECT n.*, has_identical_children(n.leaves, n.sizes[1]) AS identical
                FROM nodes AS n
                WHERE len(n.places) > 0
            ) AS p
        ) AS c
    )

    SELECT
        n.fixed,
        n.configuration,
        n.places[1] AS parent,
        len(n.places) > 0 AND has_identical_children(n.leaves, n.sizes[1]) AS identical
    FROM nodes AS n
) AS visited;
