-- One row per call: a node of a CPT tree. One with a `removed_parent` only records a removal.
CREATE MACRO tree_node(leaves, fixed, configuration, removed_parent) AS {
    'leaves': leaves::INT[],
    'fixed': fixed::BIGINT,
    'configuration': configuration::BIGINT,
    'removed_parent': removed_parent::INT
};
