"""Statistics, p-values and intervals against R 4, with the call that gave each."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

RATINGS = [[30, 24, 16, 10], [22, 25, 21, 14], [15, 20, 26, 23]]
STRATA = [[[6 + s % 4, 5], [4 + s % 3, 7 + s % 2]] for s in range(12)]


def rows_of(table, names):
    cells = [cell for cell in np.ndindex(np.shape(table)) for _ in range(np.array(table)[cell])]
    return pd.DataFrame(np.random.default_rng(0).permutation(cells), columns=list(names))


def weighted():
    """The weights are far more uneven in some cells than in others."""
    frame = rows_of([[260, 200, 190], [200, 210, 230], [180, 240, 220]], "xy")
    is_heavy = (frame.x == 0) & (frame.y < 2) & (frame.index % 10 == 0)
    is_light = (frame.x == 0) & (frame.y < 2) & ~is_heavy
    return frame.assign(w=np.select([is_heavy, is_light], [9.5, 0.25], 1.0))


def measured():
    z, x, y = np.random.default_rng(1).normal(size=(3, 600))
    return pd.DataFrame({"x": z + x, "y": z + 0.13 * x + y, "z": z})


def clustered():
    rng, patient = np.random.default_rng(2), np.repeat(np.arange(80), 5)
    x = patient % 2
    y = 0.7 * x + rng.normal(size=80)[patient] + 0.6 * rng.normal(size=400)
    return pd.DataFrame({"id": patient, "x": x, "y": y})


@pytest.fixture
def tested(store):
    def tested(frame, statement, **options):
        store.load(frame, "d", replace=True, **options)
        (test,) = store.test("d", statement)
        assert test.p == pytest.approx(test.p_factor * chi2.sf(test.statistic, test.df), rel=1e-6)
        return test

    return tested


def test_trend_is_spearmans_test_at_half_the_level(tested):
    test = tested(rows_of(RATINGS, "xy"), "x _||_ y")
    # coin::spearman_test(y ~ x), and cor.test(x, y).
    assert (test.method, test.statistic) == ("trend", pytest.approx(3.59886**2, rel=1e-5))
    assert test.p == pytest.approx(2 * 0.00031962, rel=1e-4)
    assert (test.estimate_of, test.estimate) == ("correlation", pytest.approx(0.22914591))
    assert (test.estimate_low, test.estimate_high) == pytest.approx((0.1071, 0.3444), abs=0.005)


def test_a_rating_keeps_its_order_against_categories(tested):
    test = tested(rows_of(RATINGS, "xy"), "x _||_ y", scale={"x": "categorical"})
    # kruskal.test(y ~ x).
    assert (test.statistic, test.df, test.p) == pytest.approx((13.028, 2, 2 * 0.0014825), rel=1e-4)
    assert test.estimate is None


def test_thin_strata_are_pooled(tested):
    test = tested(rows_of(STRATA, "zxy"), "x _||_ y | z", scale={"z": "categorical"})
    # mantelhaen.test(table(x, y, z), correct = FALSE).
    assert (test.statistic, test.p) == pytest.approx((11.5201, 2 * 0.00068848), rel=1e-5)
    interval = test.estimate, test.estimate_low, test.estimate_high
    assert interval == pytest.approx((2.2480088, 1.4156644, 3.5697327))


def test_rao_scott_has_the_second_order_correction(tested):
    test = tested(weighted(), "x _||_ y", weight="w", scale=dict.fromkeys("xy", "categorical"))
    # survey::svychisq(~x + y, design). The first order alone gives 0.000049. R takes the design
    # effects at the observed shares, and cistore at those of independence.
    assert (test.method, test.p) == ("rao-scott", pytest.approx(0.00061351, rel=0.4))


def test_residuals_agree_with_least_squares_where_that_is_right(tested):
    test = tested(measured(), "x _||_ y | z")
    # summary(lm(y ~ x + z)) has t = 2.816, and the partial correlation is 0.1145.
    assert (test.p_factor, test.statistic**0.5) == (2, pytest.approx(2.816, rel=0.06))
    interval = test.estimate, test.estimate_low, test.estimate_high
    assert interval == pytest.approx((0.1145, 0.0348, 0.1928), abs=0.01)


def test_a_small_sample_gets_nearly_pearsons_test(tested):
    test = tested(measured()[:25], "x _||_ y")
    # cor.test(x, y).
    assert (test.p, test.estimate) == pytest.approx((0.0092888 / 0.9, 0.50945493), rel=0.03)


def test_clusters_agree_with_a_cluster_robust_regression(store, tested, write):
    test = tested(clustered(), "x _||_ y")
    # lm(y ~ x) with sandwich::vcovCL(cluster = ~id, type = "HC2"), and t on 78 degrees.
    assert (test.method, test.p) == ("cluster", pytest.approx(2 * 0.065103, rel=0.02))
    store.load(write("g.dagitty", "dag { x [exposure] y [outcome] x -> y }"))
    estimate = store.audit("g", data="d").estimate
    assert estimate.value == pytest.approx(0.439347928)
    assert estimate.high - estimate.value == pytest.approx(0.4675, rel=0.02)
