"""Absence of evidence is never a finding."""

import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES

from cistore.options import TEST_METHODS


def frame_of(**columns):
    return pd.DataFrame(columns)


def counts(table):
    return frame_of(x=[*"aabb"], y=[*"cdcd"], Freq=np.ravel(table))


@pytest.mark.parametrize("r", [0.3, 0.6, -0.79])
def test_the_effect_is_the_partial_correlation(store, r):
    z, x, noise = np.random.default_rng(0).normal(size=(3, 4_000))
    store.load(frame_of(x=z + x, y=z + r * x + (1 - r**2) ** 0.5 * noise, z=z), "d")
    (test,) = store.test("d", "x _||_ y | z")
    assert (test.effect, test.estimate) == pytest.approx((abs(r), r), abs=0.03)
    (kept,) = store.sql("FROM ci_tests")
    assert (kept["estimate_low"], kept["estimate_of"]) == (test.estimate_low, "correlation")


def test_a_rare_state_needs_a_bound_on_its_odds(store):
    store.load(counts([[4_990, 10], [4_985, 15]]), "d")
    (test,) = store.test("d", "x _||_ y")
    assert (test.effect_at_most < 0.05, test.verdict) == (True, "inconclusive")
    assert test.estimate_high > 2.25
    assert store.test("d", "x _||_ y", margin=0.2)[0].verdict == "independent"


@pytest.fixture
def bodies():
    rng = np.random.default_rng(0)
    is_man = rng.random(900) < 0.5
    height = (165 + 13 * is_man + 7 * rng.normal(size=900)).round(1)
    weight = (0.8 * height - 65 + 9 * rng.normal(size=900)).round(1)
    bmi = (weight / (height / 100) ** 2).round(2)
    return frame_of(sex=np.where(is_man, "m", "f"), height=height, weight=weight, bmi=bmi)


def test_determined_variables_are_named_and_hide_no_arc(store, bodies):
    region = np.random.default_rng(1).integers(3, size=900)
    dummies = {f"in_{number}": region == number for number in range(3)}
    frame = bodies.assign(inches=bodies.height / 2.54, tall=bodies.height > 180, **dummies)
    analysis = store.analyze(frame, "d")
    assert [(own.variable, own.kind, *own.by) for own in analysis.determined] == [
        ("bmi", "formula", "height", "weight"),
        ("in_2", "dummies", "in_0", "in_1"),
        ("inches", "copy", "height"),
        ("tall", "function", "height"),
    ]
    assert {"sex", "height"} in [{arc.parent, arc.child} for arc in analysis.learned.arcs]
    (test,) = store.test("d", "height _||_ sex | bmi, weight")
    assert (test.verdict, test.reason) == ("cannot test", "height is determined by bmi, weight")


def test_chance_determines_nothing(store):
    rare = np.random.default_rng(0).random((60, 30)) < 0.04
    assert store.analyze(pd.DataFrame(rare).add_prefix("v"), "d").determined == []


@pytest.mark.parametrize(("rows", "answer"), [(40, "unknown"), (4_000, "implied")])
def test_a_learned_claim_needs_its_own_test(store, rows, answer):
    x, y = np.random.default_rng(2).random((2, rows)) < 0.5
    store.load(frame_of(x=x, y=y), "d")
    assert store.learn("d").arcs == []
    verdict = store.implies("d", "x _||_ y")
    assert (verdict.answer, verdict.test.rows) == (answer, rows)
    assert (store.closure("d").implied != []) == (answer == "implied")
    store.add("d", "x _||_ y")
    assert store.implies("d", "x _||_ y").answer == "implied"


def test_infer_says_when_it_ignores_evidence_that_matters(store, write):
    store.load(EXAMPLES / "commute.csv")
    store.load(write("g.dag", "dag { day -> traffic; weather -> traffic; mode -> late }"))
    store.learn("commute", graph="g")
    notes = store.infer("commute", "late", given={"traffic": "heavy", "mode": "bus"}).notes
    assert "assumes late _||_ traffic | mode, but the data rejects" in notes[-1]
    assert "assumes" not in str(store.infer("commute", "day", given={"weather": "rain"}).notes)


@pytest.mark.parametrize("others", [1, 9])
def test_a_stable_statement_is_tested_where_it_fails(store, others):
    a, b, noise, *rest = np.random.default_rng(0).normal(size=(3 + others, 4_000))
    frame = frame_of(a=a > 0, b=b > 0, c=a + b + noise > 0)
    store.load(frame.assign(**{f"z{i}": own > 0 for i, own in enumerate(rest)}), "d")
    store.add("claims", "stable: a _||_ b")
    assert store.test("d", "a _||_ b")[0].verdict != "dependent"
    for (test,) in (store.test("d", "stable: a _||_ b"), store.test("d", against="claims")):
        assert (test.verdict, str(test.fails_as)) == ("dependent", "a _||_ b | c")
        assert "conditioning sets" in test.how


def test_each_method_that_a_result_shows_can_be_asked_for(store, bodies):
    frame = bodies.assign(rating=np.arange(900) % 5, id=np.arange(900) // 3, t=np.arange(900))
    options = {
        "rao-scott": {"independent_rows": True, "weight": "bmi"},
        "cluster": {},
        "series": {"time": "t"},
    }
    for method in TEST_METHODS:
        rows = frame.drop(columns="id") if method == "series" else frame
        store.load(rows, "d", replace=True, **options.get(method, {"independent_rows": True}))
        assert store.test("d", "sex _||_ rating", method=method)[0].method == method


def test_an_audit_estimates_the_effect_of_its_set(store, shared, write):
    store.load(shared / "datasets/lalonde.csv")
    drawn = (shared / "faults/lalonde.dagitty").read_text().replace("}", "race -> re78 }")
    store.load(write("g.dagitty", drawn))
    audit = store.audit("g", data="lalonde")
    # lm(re78 ~ treat + age + educ + race + re74 + re75), whose interval assumes an even spread.
    assert (round(audit.estimate.value), audit.estimate.rows) == (1_522, 614)
    assert (audit.estimate.low, audit.estimate.high) == pytest.approx((60, 2_985), abs=30)


def test_published_data_that_a_wide_margin_misread(store, shared):
    for name, statement in [
        ("lalonde", "re78 _||_ treat | re74"),
        ("opt", "Diabetes _||_ Fetal.congenital.anomaly"),
        ("opt", "Group _||_ Birth.outcome"),
        ("ESS10NO", "eu_vote _||_ imwbcnt"),
        ("EuroEnergy", "gdp _||_ energy"),
    ]:
        store.load(shared / f"datasets/{name}.csv")
        (test,) = store.test(name, statement)
        assert test.verdict in ("dependent", "inconclusive")
    assert test.estimate == pytest.approx(0.98, abs=0.01)


def test_infer_notices_evidence_that_matters_only_together(store):
    a, b, slip = np.random.default_rng(0).random((3, 2_000)) < [[0.5], [0.5], [0.05]]
    store.analyze(
        frame_of(a=a, b=b, c=a ^ b ^ slip),
        "d",
        forbid=["a, b -> c", "c -> a, b", "a -> b", "b -> a"],
    )
    assert "the data rejects" in store.infer("d", "c", given={"a": True, "b": False}).notes[-1]


def test_a_wave_that_the_bins_show_is_not_called_independent(store):
    a, noise = np.random.default_rng(0).normal(size=(2, 4_000))
    store.load(pd.DataFrame({"a": a, "b": np.sin(8 * a) + noise / 3}), "d")
    assert store.test("d", "a _||_ b")[0].verdict == "dependent"


def test_a_likely_sampling_weight_is_pointed_out_and_a_body_weight_is_not(store):
    first, second, x = np.random.default_rng(0).uniform(0.5, 1.5, size=(3, 200))
    loaded = store.load(pd.DataFrame({"weight": 70 * first, "dweight": second, "x": x}), "d")
    assert [note.split()[0] for note in loaded.notes] == ["dweight"]


@pytest.mark.parametrize("frequency", [6, 12, 25])
@pytest.mark.parametrize("is_binary", [False, True])
def test_a_wave_is_never_called_independent(store, frequency, is_binary):
    z, a, noise = np.random.default_rng(frequency).normal(size=(3, 5_000))
    b = z + np.sin(frequency * (a + z)) + noise
    store.load(frame_of(a=a + z, b=b > 0 if is_binary else b, other=z + noise, z=z), "d")
    wave, none = store.test("d", ["a _||_ b | z", "a _||_ other | z"])
    assert (wave.verdict != "independent", wave.effect_at_most > 0.25) == (True, True)
    assert none.verdict == "independent"


@pytest.mark.parametrize("seed", range(4))
def test_a_weak_wave_or_an_effect_of_each_value_is_not_called_independent(store, seed):
    rng = np.random.default_rng(seed)
    (z, a, noise), day = rng.normal(size=(3, 2_000)), rng.integers(365, size=2_000)
    waved, by_day = 0.3 * np.sin(8 * a), 0.5 * rng.normal(size=365)[day]
    store.load(frame_of(a=a, b=z + waved + noise, c=z + by_day + noise, d=day, z=z), "d")
    tests = store.test("d", ["a _||_ b | z", "c _||_ d | z"])
    assert "independent" not in [test.verdict for test in tests]


def test_the_names_of_the_columns_do_not_change_p(store):
    rng = np.random.default_rng(0)
    z = np.vstack([rng.lognormal(size=(4, 200)), rng.integers(3, size=(4, 200))])
    columns = np.vstack([z[0] * z[4] + z[1] + rng.normal(size=(2, 200)), z])
    ps = []
    for names in ("abcdefghij", "jihgfedcba"):
        store.load(frame_of(**dict(zip(names, columns, strict=True))), names)
        ps += [store.test(names, f"{names[0]} _||_ {names[1]} | {','.join(names[2:])}")[0].p]
    assert ps[0] == pytest.approx(ps[1])


def test_sampling_weights_lose_no_dependence_that_runs_through_many_thin_strata(store):
    rng = np.random.default_rng(0)
    site = rng.integers(60, size=2_000)
    x = rng.logistic(size=2_000) < rng.normal(size=60)[site]
    y = rng.logistic(size=2_000) < rng.normal(size=60)[site] + 0.7 * x
    frame = frame_of(x=x, y=y, site=site, w=rng.lognormal(0, 0.7, 2_000))
    store.load(frame, "d", weight="w", weight_kind="sampling")
    assert store.test("d", "x _||_ y | site")[0].p < 0.001
