-- One row per dependence: a is not independent of b given `given`.
CREATE VIEW dependences AS
SELECT structure, statement, a, b, given, source, redundant, weight, note, change
FROM statement_details
WHERE dependent;
