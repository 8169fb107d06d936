-- One row per call: the states, in a configuration, of the parents whose bit is set in `fixed`.
CREATE MACRO context_of(parents, parent_states, strides, fixed, configuration) AS
map_from_entries(list_transform(
    list_filter(range(1, len(parents) + 1), lambda i: (fixed >> (i - 1)) & 1 = 1),
    lambda i: (parents[i], parent_states[i][configuration // strides[i] % len(parent_states[i]) + 1])
));
