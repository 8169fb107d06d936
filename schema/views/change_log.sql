-- One row per change to a structure. `changed_at` is in UTC.
CREATE VIEW change_log AS
SELECT change, structure, changed_at, author, command, summary
FROM stored_changes;
