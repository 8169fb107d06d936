-- One row per CSI that was stated: a is independent of b given `given`, within the context.
CREATE VIEW stated_csis AS
SELECT structure, statement, a, b, given, context, source, note, change
FROM stored_stated_csis;
