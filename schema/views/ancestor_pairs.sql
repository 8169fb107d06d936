-- One row per variable and each that lies below it, along arcs that are directed.
CREATE VIEW ancestor_pairs AS
WITH RECURSIVE pairs (structure, ancestor, descendant) AS (
    SELECT structure, parent, child FROM arcs WHERE directed
    UNION
    SELECT pairs.structure, pairs.ancestor, arcs.child
    FROM pairs
    INNER JOIN arcs ON pairs.structure = arcs.structure AND pairs.descendant = arcs.parent
    WHERE arcs.directed
)

SELECT structure, ancestor, descendant FROM pairs;
