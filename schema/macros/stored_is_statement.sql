-- Whether both sides have a variable, and the three sets are apart and within `names`.
CREATE MACRO stored_is_statement(set_names, a_names, b_names, given_names) AS
len(a_names) > 0 AND len(b_names) > 0 AND list_has_all(set_names, a_names || b_names || given_names)
AND list_count(a_names || b_names || given_names) = len(a_names || b_names || given_names)
AND NOT list_has_any(a_names, b_names) AND NOT list_has_any(a_names || b_names, given_names);
