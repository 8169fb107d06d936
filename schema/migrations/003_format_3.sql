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
