-- One row per statement: a is independent of b given `given`.
CREATE VIEW statements AS
SELECT structure, statement, a, b, given, stable, redundant, source, weight, note, change
FROM statement_details
WHERE NOT dependent;
