-- Format 3. Opening the store also works out its compelled arcs again, and rewrites how data
-- in place is coded.

-- Whether its stable statements are about its own variables only, and no more can be added.
ALTER TABLE stored_structures ADD COLUMN closed BOOLEAN DEFAULT false;

-- The release that loaded it and the options that it was given, as JSON.
ALTER TABLE stored_structures ADD COLUMN loaded_with VARCHAR;

-- The variables that went with their last statement. Questions may still name them.
ALTER TABLE stored_structures ADD COLUMN former_variables VARCHAR[];

-- Whether only a typed statement brought it in, so that it goes with its last statement.
ALTER TABLE stored_variables ADD COLUMN incidental BOOLEAN DEFAULT false;

-- How a data set's rows belong together. The rows' own numbers are in a table of that data set.
ALTER TABLE stored_structures ADD COLUMN cluster_column VARCHAR;
ALTER TABLE stored_structures ADD COLUMN time_column VARCHAR;
ALTER TABLE stored_structures ADD COLUMN is_series BOOLEAN DEFAULT false;

-- Older tests have NULL in these, but for the margin that they were judged by.
ALTER TABLE stored_tests ADD COLUMN margin DOUBLE DEFAULT 0.2;
ALTER TABLE stored_tests ADD COLUMN p_factor DOUBLE;
ALTER TABLE stored_tests ADD COLUMN effective_rows DOUBLE;
ALTER TABLE stored_tests ADD COLUMN estimate DOUBLE;
ALTER TABLE stored_tests ADD COLUMN estimate_low DOUBLE;
ALTER TABLE stored_tests ADD COLUMN estimate_high DOUBLE;
ALTER TABLE stored_tests ADD COLUMN estimate_of VARCHAR;
ALTER TABLE stored_tests ADD COLUMN fails_as VARCHAR;

-- The parts of its statement. A set of states is in `context` as text, such as 'in {x, y}'.
ALTER TABLE stored_tests ADD COLUMN a VARCHAR[];
ALTER TABLE stored_tests ADD COLUMN b VARCHAR[];
ALTER TABLE stored_tests ADD COLUMN given VARCHAR[];
ALTER TABLE stored_tests ADD COLUMN context MAP(VARCHAR, VARCHAR);

-- Whether its edges or its variables were edited, so that it no longer has the shape of its file.
ALTER TABLE stored_structures ADD COLUMN reshaped BOOLEAN DEFAULT false;

-- Why it is believed, the change that stated it, and for a merged one its source there.
ALTER TABLE stored_statements ADD COLUMN note VARCHAR;
ALTER TABLE stored_statements ADD COLUMN change BIGINT;
ALTER TABLE stored_statements ADD COLUMN merged_from VARCHAR;

CREATE TABLE stored_stated_csis (
    structure VARCHAR NOT NULL,
    number BIGINT NOT NULL,
    statement VARCHAR NOT NULL,
    -- As in stored_tests.
    a VARCHAR[] NOT NULL,
    b VARCHAR[] NOT NULL,
    given VARCHAR[] NOT NULL,
    context MAP(VARCHAR, VARCHAR) NOT NULL,
    -- The sets of states that `context` has as text.
    sets STRUCT(variable VARCHAR, states VARCHAR[], outside BOOLEAN)[] NOT NULL,
    stable BOOLEAN NOT NULL,
    source VARCHAR NOT NULL,
    weight DOUBLE,
    note VARCHAR,
    change BIGINT
);
COMMENT ON TABLE stored_stated_csis IS 'One row per CSI that was stated.';

CREATE TABLE stored_changes (
    change BIGINT NOT NULL,
    -- Its name after the change, and before it if that was another.
    structure VARCHAR NOT NULL,
    former_name VARCHAR,
    -- The change that created the structure, which identifies it under any name.
    lineage BIGINT NOT NULL,
    -- In UTC.
    changed_at TIMESTAMP NOT NULL,
    author VARCHAR NOT NULL,
    command VARCHAR NOT NULL,
    summary VARCHAR NOT NULL,
    undoes BIGINT,
    -- Whether stored_past has what it takes to go back.
    has_past BOOLEAN NOT NULL
);
COMMENT ON TABLE stored_changes IS 'One row per change to a structure.';

CREATE TABLE stored_past (
    change BIGINT NOT NULL,
    relation VARCHAR NOT NULL,
    -- As in cistore/storage/past.py.
    step VARCHAR NOT NULL,
    content VARCHAR NOT NULL
);
COMMENT ON TABLE stored_past IS 'One row per step that takes a change back.';

UPDATE stored_variables AS v
SET incidental = true
WHERE structure IN (
    SELECT structure FROM stored_structures WHERE kind = 'statements' AND NOT declared
) AND (structure, number) NOT IN (
    SELECT DISTINCT (structure, number) FROM (
        SELECT structure, unnest(a || b || given) AS number
        FROM stored_statements
        WHERE origin = 'file'
    )
);
