-- One row per call: whether a list of leaves is one run repeated for each of `children` subtrees.
CREATE MACRO has_identical_children(leaves, children) AS
leaves[1:len(leaves) - len(leaves) // children] = leaves[len(leaves) // children + 1:];
