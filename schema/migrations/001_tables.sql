-- Format 1. There are no foreign keys: the `problems` view checks what they would.

CREATE TABLE stored_format (
    version INTEGER NOT NULL,
    -- A hash of the text of the views and macros, and their names.
    definitions_digest VARCHAR NOT NULL,
    definitions VARCHAR[] NOT NULL
);
INSERT INTO stored_format VALUES (0, '', []);
COMMENT ON TABLE stored_format IS 'One row per store: its format version.';

CREATE TABLE stored_structures (
    structure VARCHAR PRIMARY KEY,
    kind VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    fingerprint VARCHAR,
    revision UUID NOT NULL DEFAULT uuid(),
    declared BOOLEAN NOT NULL DEFAULT false,
    -- 'dag' or 'markov'. It answers questions while all its own statements are stored.
    graph VARCHAR,
    graph_in_force BOOLEAN NOT NULL DEFAULT false,
    learned VARCHAR,
    -- A data set is in the table named like its structure. `weight` names its column of counts.
    data_rows BIGINT,
    weight VARCHAR
);
COMMENT ON TABLE stored_structures IS 'One row per structure.';

CREATE TABLE stored_variables (
    structure VARCHAR NOT NULL,
    -- From 0, with no gaps.
    number INTEGER NOT NULL,
    variable VARCHAR NOT NULL,
    -- The name as a statement spells it.
    label VARCHAR NOT NULL,
    states VARCHAR[] NOT NULL,
    latent BOOLEAN NOT NULL
);
COMMENT ON TABLE stored_variables IS 'One row per variable, with its number.';

CREATE TABLE stored_statements (
    structure VARCHAR NOT NULL,
    number BIGINT NOT NULL,
    -- Numbers of variables, in the order of their names.
    a INTEGER[] NOT NULL,
    b INTEGER[] NOT NULL,
    given INTEGER[] NOT NULL,
    stable BOOLEAN NOT NULL,
    redundant BOOLEAN NOT NULL DEFAULT false,
    -- 'file', 'typed', 'graph' or 'test'.
    origin VARCHAR NOT NULL,
    line INTEGER,
    -- Whether the user stated it as stable, or NULL if the user did not state it.
    stated_stable BOOLEAN,
    -- Whether it is one of the statements of a graph in force.
    of_graph BOOLEAN NOT NULL DEFAULT false
);
COMMENT ON TABLE stored_statements IS 'One row per statement, in numbers of variables.';

CREATE TABLE stored_edges (
    structure VARCHAR NOT NULL,
    a VARCHAR NOT NULL,
    b VARCHAR NOT NULL
);
COMMENT ON TABLE stored_edges IS 'One row per edge. In a DAG it runs from a to b.';

CREATE TABLE stored_cpts (
    structure VARCHAR NOT NULL,
    variable VARCHAR NOT NULL,
    parents VARCHAR[] NOT NULL,
    -- Whether its rows of stored_leaves and stored_csis are exact, or greedy.
    exact BOOLEAN NOT NULL
);
COMMENT ON TABLE stored_cpts IS 'One row per CPT.';

CREATE TABLE stored_distributions (
    structure VARCHAR NOT NULL,
    variable VARCHAR NOT NULL,
    -- From 0. The last parent varies fastest.
    configuration INTEGER NOT NULL,
    probabilities DOUBLE[] NOT NULL,
    observations DOUBLE
);
COMMENT ON TABLE stored_distributions IS 'One row per configuration of the parents of a CPT.';

-- A context fixes the parents whose bit is set in `fixed` to their states in `configuration`.
CREATE TABLE stored_leaves (
    structure VARCHAR NOT NULL,
    variable VARCHAR NOT NULL,
    fixed BIGINT NOT NULL,
    configuration INTEGER NOT NULL
);
COMMENT ON TABLE stored_leaves IS 'One row per leaf of the smallest tree of a CPT.';

CREATE TABLE stored_csis (
    structure VARCHAR NOT NULL,
    variable VARCHAR NOT NULL,
    independent_of VARCHAR NOT NULL,
    fixed BIGINT NOT NULL,
    configuration INTEGER NOT NULL,
    observations DOUBLE,
    fewest_observations DOUBLE
);
COMMENT ON TABLE stored_csis IS 'One row per minimal context in which a parent is vacuous.';

CREATE TABLE stored_tests (
    structure VARCHAR NOT NULL,
    statement VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    statistic DOUBLE NOT NULL,
    df BIGINT NOT NULL,
    p DOUBLE,
    adjusted_p DOUBLE,
    effect DOUBLE,
    "rows" BIGINT NOT NULL,
    dropped BIGINT NOT NULL,
    alpha DOUBLE NOT NULL,
    verdict VARCHAR NOT NULL
);
COMMENT ON TABLE stored_tests IS 'One row per statement and method tested.';
