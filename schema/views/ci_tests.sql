-- One row per statement and method tested on a structure's data, as last judged.
CREATE VIEW ci_tests AS
SELECT
    structure, statement, method, statistic, df, p, "rows", verdict,
    effect, dropped, adjusted_p, alpha, effect_at_most, from_sample,
    margin, p_factor, effective_rows, estimate, estimate_low, estimate_high, estimate_of, fails_as,
    a, b, given, context, starts_with(statement, 'stable: ') AS stable
FROM stored_tests;
