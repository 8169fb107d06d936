-- One row per leaf of a CPT's tree after Algorithm 1 of Butz and Sanscartier, and per node that
-- it removes. Parents are tested in the file's order, or in that of the SQL variable parent_order.
CREATE VIEW refined_nodes AS
-- Equal distributions get equal numbers, so subtrees are compared exactly and with no hashes. In a
-- learned table, they must also have been pooled.
WITH numbered AS (
    SELECT
        structure,
        variable,
        configuration,
        dense_rank() OVER (PARTITION BY structure, variable ORDER BY pool, probabilities)::INT
            AS leaf
    FROM stored_distributions
),

stored AS (
    SELECT
        structure,
        variable,
        list(leaf ORDER BY configuration) AS leaves,
        list(configuration ORDER BY configuration) AS listed
    FROM numbered
    GROUP BY structure, variable
),

shaped AS (
    SELECT
        *,
        list_transform(
            CASE
                WHEN list_sort(getvariable('parent_order')::VARCHAR[]) = list_sort(parents)
                    THEN getvariable('parent_order')::VARCHAR[]
                ELSE parents
            END,
            lambda parent: list_position(parents, parent)
        )::BIGINT[] AS places
    FROM cpt_shapes
    LEFT JOIN stored USING (structure, variable)
),

-- A node carries the leaves under it, in the order in which its parents are still to be tested.
roots AS (
    SELECT
        structure,
        variable,
        places,
        sizes,
        strides,
        tree_node(
            CASE
                WHEN listed IS DISTINCT FROM range(configurations)
                    THEN error('The CPT of ' || variable || ' has a missing or repeated row.')
                WHEN places = list_sort(places) THEN leaves
                ELSE list_select(leaves, list_reduce(
                    list_transform(places, lambda i: range(0, sizes[i] * strides[i], strides[i])),
                    lambda rows, steps: flatten(
                        list_transform(rows, lambda r: list_transform(steps, lambda s: r + s))
                    ),
                    [1::BIGINT]
                ))
            END,
            0, 0, NULL
        ) AS root
    FROM shaped
),

-- One step for each level of the tree. A recursive query would do the same, but a filter on the
-- CPT could not be pushed into it.
trees AS (
    SELECT
        structure,
        variable,
        unnest(list_reduce(
            list_resize([[root]], len(places) + 1),
            lambda nodes, unused, level: flatten(list_transform(
                nodes,
                lambda node: refine_node(
                    node, places[level - 1], sizes[places[level - 1]], strides[places[level - 1]]
                )
            ))
        )) AS node
    FROM roots
)

SELECT
    structure,
    variable,
    node.fixed AS fixed,
    node.configuration AS configuration,
    node.removed_parent AS removed_parent
FROM trees;
