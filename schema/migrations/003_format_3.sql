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
