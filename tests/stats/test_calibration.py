"""p-values against exact distributions and against simulation."""

from itertools import product

import calibration
import intervals
import numpy as np
import pytest
import samples
from scipy.optimize import brentq
from scipy.stats import binom, chi2_contingency, hypergeom, ncx2, random_table

from cistore.stats.counts import CountTest
from cistore.stats.effects import effect_and_bound
from cistore.stats.sides import Residuals
from cistore.stats.strata import Stack
from cistore.stats.testing import Rules, run_tests

pytestmark = pytest.mark.thorough

RUNS = 100


@pytest.mark.parametrize("name", samples.TRUE)
def test_true_statements_are_seldom_rejected(name):
    p = calibration.of_family(samples.TRUE[name], 400, RUNS)
    assert (p < 0.05).sum() <= binom.ppf(0.999, RUNS, 0.05)
    assert (p < 0.001).sum() <= binom.ppf(0.999, RUNS, 0.001)


def test_an_interaction_of_three_is_found_in_few_rows():
    p = calibration.of_family(samples.TRUE["An interaction of three"], 100, 200)
    assert (p < 0.05).sum() <= binom.ppf(0.999, 200, 0.05)


@pytest.mark.parametrize("name", samples.FALSE)
def test_false_statements_are_rejected(name):
    assert (calibration.of_family(samples.FALSE[name], 2_000, 20) < 0.05).mean() > 0.7


def evidence(tables, method):
    counts = np.moveaxis(np.array(tables, float), 0, -1)
    stack = Stack(counts, np.zeros(len(tables), int), np.arange(len(tables)))
    return CountTest(method).of_stacks([stack], 1)[0]


def statistic(tables, method):
    kind = "log-likelihood" if method == "g" else None
    return sum(chi2_contingency(table, False, kind).statistic for table in tables)


@pytest.mark.parametrize("method", ["g", "chi2"])
def test_one_coincidence_of_rare_states_has_its_exact_p(method):
    found = evidence([[[1, 2], [3, 994]]], method)
    assert found.p == pytest.approx(
        hypergeom.sf(0, 1_000, 3, 4), rel=0.3 if method == "chi2" else 1e-6
    )


@pytest.mark.parametrize("method", ["g", "chi2"])
def test_sparse_tables_agree_with_permutation(method):
    tables = [[[4, 0, 1], [1, 3, 0], [0, 1, 2]], [[3, 1, 1], [0, 2, 1], [1, 0, 1]]]
    drawn = [
        random_table(np.sum(t, axis=1), np.sum(t, axis=0)).rvs(20_000, random_state=i)
        for i, t in enumerate(tables)
    ]
    totals = 0
    for draws in drawn:
        distinct, places = np.unique(draws, axis=0, return_inverse=True)
        totals += np.array([statistic([table], method) for table in distinct])[places.ravel()]
    exact = np.mean(totals >= statistic(tables, method) - 1e-9)
    assert evidence(tables, method).p == pytest.approx(exact, rel=0.4)


@pytest.mark.parametrize(("df", "excess"), list(product([1, 4, 50], [0, 6, 400])))
def test_the_bound_inverts_the_noncentral_chi_square(df, excess):
    exact = brentq(lambda shift: ncx2.cdf(df + excess, df, shift) - 0.05, 1e-9, 1e4)
    effect, bound = effect_and_bound(excess, df, 1e4)
    assert (effect**2 * 1e4, bound**2 * 1e4) == (
        pytest.approx(excess),
        pytest.approx(exact, rel=0.03),
    )


def test_the_effect_of_noise_is_near_zero_however_sparse_the_table():
    source, statement = samples.question(
        samples.table(4, 200, 2.0)(np.random.default_rng(0), 2_000)
    )
    assert CountTest("g").run(source, [statement], False)[0].effect < 0.1


@pytest.mark.parametrize("name", intervals.CASES)
def test_intervals_cover_the_truth(name):
    runs = 60
    assert runs * intervals.covered(name, 200, runs) >= binom.ppf(0.001, runs, 0.95)


def two_squares(a, b, *_):
    return 0.7 * (a * a - 1) * (b * b - 1)


@pytest.mark.parametrize(
    ("family", "rows"),
    [
        (samples.joint_effects(1), 500),
        (samples.fork(samples.normal(4), two_squares, two_squares), 2_500),
    ],
)
def test_strong_joint_effects_of_pairs_get_the_terms_that_they_need(family, rows):
    p = calibration.of_family(family, rows, 40)
    assert (p < 0.05).sum() <= binom.ppf(0.999, 40, 0.05)


def unevenly_weighted(rng, rows):
    z, group = rng.normal(size=(4, rows)), rng.integers(3, size=(4, rows))
    x, y = z[0] * (group[0] - 1) / 2 + 0.7 * (group[1] == group[2]) + rng.normal(size=(2, rows))
    given = {f"z{i}": column for i, column in enumerate([*z, *group])}
    return {"x": x, "y": y, "weight": rng.lognormal(size=rows), **given}


def test_a_regression_is_sized_by_what_weighted_rows_are_worth():
    p = calibration.of_family(unevenly_weighted, 400, 150)
    assert (p < 0.05).sum() <= binom.ppf(0.999, 150, 0.05)


@pytest.mark.parametrize("seed", range(30))
def test_a_regression_whose_terms_repeat_each_other_is_still_a_projection(seed):
    rng = np.random.default_rng(seed)
    years = rng.geometric(0.15, 3_000).clip(max=26) * 1.0
    columns = {f"z{i}": samples.coin(rng, years / 4 - 2 - i / 2) for i in range(3)}
    columns |= {v: samples.coin(rng, rng.normal(size=27)[years.astype(int)]) for v in "xy"}
    source, statement = samples.question(columns | {"years": years})
    adjustment = Residuals(source.sample(), statement).adjustment
    assert adjustment.leverages().sum() == pytest.approx(adjustment.parameters, abs=0.01)
    left = adjustment.residuals(rng.normal(size=(4, 3_000)))
    assert adjustment.residuals(left) == pytest.approx(left, abs=1e-5)


def many_weak_pairs(rng, rows):
    z = rng.choice([-1, 1], (14, rows))
    shared = 0.08 * np.einsum("in,ij,jn->n", z, np.triu(rng.normal(size=(14, 14)), 1), z)
    x, y = shared + rng.normal(size=(2, rows))
    return {"x": x, "y": y, **{f"z{i}": column > 0 for i, column in enumerate(z)}}


def weighted_code(size, slope=0.0):
    def family(rng, rows):
        code, shared = rng.integers(rows // 3, size=rows), rng.normal(size=rows)
        effect = size * rng.normal(size=rows)[code]
        x, y = effect + shared, effect + slope * shared + rng.normal(size=rows)
        return {"x": x, "y": y, "code": code * 1.0, "weight": rng.lognormal(0, 0.6, rows)}

    return family


@pytest.mark.parametrize("seed", range(3))
def test_a_weighted_code_hides_no_dependence_of_the_other_sign(seed):
    source, asked = samples.question(weighted_code(0.5, -0.25)(np.random.default_rng(seed), 6_000))
    (test,) = run_tests(source, [asked], Rules())
    assert test.verdict == "dependent"
    assert test.estimate == pytest.approx(-0.25 / np.hypot(1, 0.25), abs=0.08)


@pytest.mark.parametrize("follows_the_sides", [False, True])
def test_heavy_strata_count_for_no_more_than_their_weight(follows_the_sides):
    rng = np.random.default_rng(0)
    site = rng.integers(3_000, size=24_000)
    is_heavy, (x, noise) = site < 600, rng.normal(size=(2, 24_000))
    slope = np.where(is_heavy, -0.08, 0.32)
    y = slope * x + np.sqrt(1 - slope**2) * noise
    weight = np.where(is_heavy, 4, 1) * rng.lognormal(0, 0.3, 24_000)
    is_rare = follows_the_sides & (x > 0) & (y > 0)
    kept = ~is_rare | (rng.random(24_000) < 0.5)
    columns = {"x": x, "y": y, "site": site, "weight": weight * (1 + is_rare)}
    source, asked = samples.question({name: own[kept] for name, own in columns.items()})
    (test,) = run_tests(source, [asked], Rules())
    assert test.verdict == "dependent" or (follows_the_sides and test.verdict == "inconclusive")
    # The sites have no effects, so the weighted correlation of all rows needs no means.
    moments = np.cov(x[kept], y[kept], aweights=columns["weight"][kept])
    assert test.estimate == pytest.approx(moments[0, 1], abs=0.02)
    assert test.estimate_low < moments[0, 1] < test.estimate_high


@pytest.mark.parametrize("size", [0, 0.4])
def test_a_code_with_three_cases_a_value_is_independent_only_if_they_are_unlike(size):
    verdicts = []
    for run in range(20):
        columns = samples.coded(3, size)(np.random.default_rng(run), 6_000)
        source, asked = samples.question({"x": columns["x"], "y": columns["code"]})
        verdicts.append(run_tests(source, [asked], Rules())[0].verdict)
    assert verdicts.count("independent") == 0 if size else verdicts.count("independent") >= 16


def near_copies(gap, form):
    def family(rng, rows):
        z, apart, x, y = rng.normal(size=(4, rows))
        return {"x": x + form(apart), "y": y + form(apart), "z0": z, "z1": z + gap * apart}

    return family


@pytest.mark.parametrize(
    ("family", "rows"),
    [
        (samples.survey(samples.coded(25)), 2_000),
        (weighted_code(0.35), 2_000),
        (samples.coded(1), 2_000),
        (many_weak_pairs, 150),
        (near_copies(1e-4, np.positive), 400),
        (near_copies(0.1, abs), 2_000),
    ],
)
def test_confounding_that_is_hard_to_fit_is_seldom_called_dependence(family, rows):
    drawn = (samples.question(family(np.random.default_rng(run), rows)) for run in range(60))
    verdicts = [run_tests(source, [asked], Rules())[0].verdict for source, asked in drawn]
    assert verdicts.count("dependent") <= binom.ppf(0.999, 60, 0.05)


@pytest.mark.parametrize(("second_values", "is_fitted"), [(100, True), (3_000, False)])
def test_a_second_code_is_fitted_only_if_its_indicators_have_room(second_values, is_fitted):
    rng = np.random.default_rng(0)
    first, second = rng.integers([[2_000], [second_values]], size=(2, 10_000))
    x, y = 2 * rng.normal(size=2_000)[first] + rng.normal(size=(2, 10_000))
    columns = {"x": x + rng.normal(size=3_000)[second], "y": y, "a": first * 1.0, "b": second * 1.0}
    source, statement = samples.question(columns)
    adjustment = Residuals(source.sample(), statement).adjustment
    assert len(adjustment.discrete) == 1 + is_fitted
    assert adjustment.columns <= adjustment.room_in_need + 60


def test_weights_that_follow_both_sides_bias_no_means_of_thousands_of_values():
    p = calibration.of_family(calibration.FAMILIES["Sampling weights, a step"], 20_000, 8)
    assert p.min() > 0.001
