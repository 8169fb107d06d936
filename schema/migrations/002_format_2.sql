-- Format 2.

-- Whether its marks were ever set or cleared on request. If so, `analyze` leaves them alone.
ALTER TABLE stored_structures ADD COLUMN pruned BOOLEAN DEFAULT false;

-- What `load` said of a data set's columns, as JSON.
ALTER TABLE stored_structures ADD COLUMN load_report VARCHAR;

-- For data that stays where it is, and whose table is a sample: its rows, and as JSON its address
-- and how its cells become states.
ALTER TABLE stored_structures ADD COLUMN source_rows BIGINT;
ALTER TABLE stored_structures ADD COLUMN remote VARCHAR;

CREATE TABLE stored_counts (
    structure VARCHAR NOT NULL,
    -- The last varies fastest, and each has one more state, for a missing value. With none, the
    -- counts are those of the rows' checksums.
    variables VARCHAR[] NOT NULL,
    counts DOUBLE[] NOT NULL
);
COMMENT ON TABLE stored_counts IS 'One row per table counted on data that stays where it is.';

-- 'count' or 'sampling'.
ALTER TABLE stored_structures ADD COLUMN weight_kind VARCHAR DEFAULT 'count';

ALTER TABLE stored_tests ADD COLUMN effect_at_most DOUBLE;
ALTER TABLE stored_tests ADD COLUMN from_sample BOOLEAN DEFAULT false;

-- Whether its DAG stands for its equivalence class, and so claims only compelled directions.
ALTER TABLE stored_structures ADD COLUMN is_class BOOLEAN DEFAULT false;

-- Whether the row denies its independence, and the cost of giving it up, if not 1.
ALTER TABLE stored_statements ADD COLUMN dependent BOOLEAN DEFAULT false;
ALTER TABLE stored_statements ADD COLUMN weight DOUBLE;

-- A large DAG's own statements leave b empty, as listing it would take quadratic room. It is then
-- the variables that have an earlier `place` than a and are not given, in order of `name_rank`.
ALTER TABLE stored_variables ADD COLUMN place INTEGER;
ALTER TABLE stored_variables ADD COLUMN name_rank INTEGER;

-- NULL in a Markov network. For older rows, opening the store works it out.
ALTER TABLE stored_edges ADD COLUMN compelled BOOLEAN;
ALTER TABLE stored_edges ADD COLUMN confidence DOUBLE;

-- Equal for the rows of a learned table that were pooled.
ALTER TABLE stored_distributions ADD COLUMN pool INTEGER;
ALTER TABLE stored_csis ADD COLUMN effect_at_most DOUBLE;

-- False where the context is proved to have probability 0.
ALTER TABLE stored_csis ADD COLUMN possible BOOLEAN;

CREATE TABLE stored_grouped_leaves (
    structure VARCHAR NOT NULL,
    variable VARCHAR NOT NULL,
    -- For each parent the numbers of its states, from 0, or none if it is free.
    states INTEGER[][] NOT NULL,
    configuration INTEGER NOT NULL
);
COMMENT ON TABLE stored_grouped_leaves IS
'One row per leaf of a tree over sets of states, where that is smaller than the smallest tree.';

CREATE TABLE stored_links (
    structure VARCHAR NOT NULL,
    a VARCHAR NOT NULL,
    mark VARCHAR NOT NULL,
    b VARCHAR NOT NULL
);
COMMENT ON TABLE stored_links IS 'One row per edge of a PAG, as it was drawn.';

CREATE TABLE stored_knowledge (
    structure VARCHAR NOT NULL,
    -- 'required' or 'forbidden', for the arc from `variable` to `child`, or else 'tier'.
    kind VARCHAR NOT NULL,
    variable VARCHAR NOT NULL,
    child VARCHAR,
    tier INTEGER
);
COMMENT ON TABLE stored_knowledge IS 'One row per thing that learning was told.';

-- Those of a graph's node, but for `latent`: 'selected', 'exposure', 'outcome' and 'adjusted'.
ALTER TABLE stored_variables ADD COLUMN roles VARCHAR[];

ALTER TABLE stored_variables ADD COLUMN scale VARCHAR DEFAULT 'categorical';
-- 'text', 'whole', 'number', 'date' or 'time': what the values were in the file.
ALTER TABLE stored_variables ADD COLUMN value_type VARCHAR DEFAULT 'text';
-- Whether the states are ranges. Their numbers are kept unless the type is 'text'.
ALTER TABLE stored_variables ADD COLUMN binned BOOLEAN DEFAULT false;

UPDATE stored_structures SET is_class = true WHERE learned = 'network';

-- Format 1 kept only states, so they must tell the scale.
UPDATE stored_variables AS v
SET
    binned = found.binned,
    scale = CASE
        WHEN found.binned THEN 'continuous'
        WHEN found.numbers AND len(v.states) > 2 THEN 'ordinal'
        ELSE 'categorical'
    END,
    value_type = CASE WHEN found.whole THEN 'whole' WHEN found.numbers THEN 'number' ELSE 'text' END
FROM (
    SELECT
        structure,
        variable,
        bool_and(regexp_full_match(state, '[(\[][-+.e0-9]+, [-+.e0-9]+\]')) AS binned,
        bool_and(regexp_full_match(state, '[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?'))
            AS numbers,
        bool_and(regexp_full_match(state, '[-+]?[0-9]{1,15}(\.0*)?')) AS whole
    FROM (SELECT structure, variable, unnest(states) AS state FROM stored_variables)
    WHERE structure IN (SELECT structure FROM stored_structures WHERE kind = 'data')
    GROUP BY structure, variable
) AS found
WHERE v.structure = found.structure AND v.variable = found.variable;
