-- One row per call: what Algorithm 1 makes of a node that tests the parent at `place`.
CREATE MACRO refine_node(n, place, size, stride) AS
CASE
    WHEN n['removed_parent'] IS NOT NULL THEN [n]
    -- The children are identical when shifting the leaves by one child changes nothing. Then the
    -- first child takes the node's place.
    WHEN n['leaves'][1:len(n['leaves']) - len(n['leaves']) // size]
        = n['leaves'][len(n['leaves']) // size + 1:]
        THEN [
            tree_node(n['leaves'][1:len(n['leaves']) // size], n['fixed'], n['configuration'], NULL),
            tree_node([], n['fixed'], n['configuration'], place)
        ]
    ELSE list_transform(range(size), lambda child: tree_node(
        -- A slice here would copy all the node's leaves once for each child.
        list_transform(
            range(child * len(n['leaves']) // size, (child + 1) * len(n['leaves']) // size),
            lambda i: n['leaves'][i + 1]
        ),
        n['fixed'] | (1::BIGINT << (place - 1)),
        n['configuration'] + child * stride,
        NULL
    ))
END;
