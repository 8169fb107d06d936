"""Clusters and series: finding them, keeping them, and what they change."""

import numpy as np
import pandas as pd
import pytest
from samples import autoregressive, dataset_of

from cistore import InputError
from cistore.learning.bootstrap import resampled


def visits(patients=60, size=8, name="id"):
    """Three measurements that are unrelated, and alike within each patient."""
    rng, patient = np.random.default_rng(1), np.repeat(np.arange(patients), size)
    values = rng.normal(size=(3, patients))[:, patient] + 0.2 * rng.normal(size=(3, len(patient)))
    return pd.DataFrame({name: patient, **dict(zip("abc", values, strict=True))})


def walks(rows=300):
    values = autoregressive(np.random.default_rng(3), rows, 1, 3)
    return pd.DataFrame(dict(zip("abc", values, strict=True)))


def method_on(store, frame, **options):
    store.load(frame, "d", replace=True, **options)
    return store.test("d", "a _||_ b")[0].method


@pytest.mark.parametrize(
    "name", ["id", "Subject", "patient_id", "personID", "hhid", "psu", "school"]
)
def test_an_identifier_that_repeats_is_the_cluster_in_any_order(store, name):
    frame = visits(name=name)
    tests = []
    for rows in (frame, frame.sample(frac=1, random_state=0)):
        loaded = store.load(rows, "d", replace=True, columns=["a", "b"])
        assert f"same {name} belong together, in 60 clusters" in loaded.notes[0]
        tests += store.test("d", "a _||_ b")
    assert tests[0].p == pytest.approx(tests[1].p)
    assert (tests[0].verdict, tests[0].effective_rows < 80) == ("inconclusive", True)


def test_a_column_with_a_row_at_each_time_is_the_cluster(store):
    frame = visits(name="country").assign(year=np.tile(np.arange(2001, 2009), 60))
    loaded = store.load(frame.astype({"country": str}), "d")
    assert (loaded.variables, "in the order of year" in loaded.notes[0]) == ([*"abc", "year"], True)


@pytest.mark.parametrize(
    "column",
    [
        {"party_id": np.arange(480) % 7},
        {"school": np.minimum(np.arange(480) % 40, 22)},
        {"id": [0, *range(479)]},
    ],
)
def test_kinds_and_a_stray_repeat_are_no_clusters(store, column):
    frame = visits().drop(columns="id").sample(frac=1, random_state=0).assign(**column)
    assert method_on(store, frame) == "residual"


def test_a_row_with_no_identifier_is_a_cluster_by_itself(store):
    frame = visits().astype({"id": str})
    frame.loc[:15, "id"] = "NA"
    assert "74 clusters" in store.load(frame, "d").notes[0]


@pytest.mark.parametrize(
    "time",
    [
        {},
        {"year": np.arange(1701, 2001)},
        {"when": pd.date_range("2020-01-01", periods=300, freq="B")},
        {"date": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(300) ** 2, "h")},
    ],
)
def test_a_series_is_found_and_its_time_is_a_variable(store, time):
    frame = walks().assign(**time)
    assert store.load(frame, "d").variables == list(frame)
    (test,) = store.test("d", "a _||_ b")
    assert (test.method, test.verdict, "differences" in test.reason) == (
        "series",
        "inconclusive",
        True,
    )
    if time:
        store.load(frame.sample(frac=1, random_state=0), "shuffled")
        assert store.test("shuffled", "a _||_ b")[0].p == pytest.approx(test.p)


@pytest.mark.parametrize("keys", [["a"], ["group"], ["group", "flag", "b"], ["year", "flag"]])
@pytest.mark.parametrize("columns", [None, ["a", "b", "c"]])
def test_a_file_that_is_merely_sorted_keeps_its_results(store, keys, columns):
    rng = np.random.default_rng(0)
    group, noise = rng.integers(4, size=400), rng.normal(size=(3, 400))
    frame = pd.DataFrame(dict(zip("abc", 3 * group + noise, strict=True)))
    frame = frame.assign(group=group.astype(str), flag=noise[0] > 0, year=2000 + group)
    store.load(frame, "plain", columns=columns)
    assert store.load(frame.sort_values(keys), "sorted", columns=columns).notes == []
    plain, ordered = (store.test(name, "a _||_ b | c")[0] for name in ("plain", "sorted"))
    assert ordered.p == pytest.approx(plain.p)


def test_groups_that_are_each_sorted_by_size_are_no_series(store):
    rng, group = np.random.default_rng(0), np.arange(200) // 50
    size = np.sort(rng.normal(size=(4, 50))).ravel() + group / 2
    frame = pd.DataFrame(dict(zip("abc", size + 0.1 * rng.normal(size=(3, 200)), strict=True)))
    assert method_on(store, frame.assign(group=group.astype(str))) == "residual"
    born = frame.sample(frac=1, random_state=0)[:60].assign(birth_year=np.arange(1930, 1990))
    assert method_on(store, born) == "residual"


def test_a_trend_beside_a_walk_is_a_series(store):
    assert method_on(store, walks()[["b"]].assign(a=1.01 ** np.arange(300))) == "series"


def test_runs_that_may_be_clusters_are_pointed_out(store):
    frame = visits(name="dnum").assign(treated=lambda frame: frame.dnum % 2)
    assert 'pass cluster="dnum"' in str(store.load(frame.drop(columns=["b", "c"]), "d").notes)


def test_a_table_of_counts_that_was_written_out_is_no_series(store):
    cells = np.random.default_rng(0).permutation(list(np.ndindex(2, 3, 2, 3)))
    frame = pd.DataFrame(np.repeat(cells, 12, axis=0), columns=list("abcd"))
    assert store.load(frame, "d").notes == []


def test_the_options_overrule_what_the_file_looks_like(store):
    assert method_on(store, visits(), independent_rows=True) == "residual"
    assert method_on(store, visits(name="site"), cluster="site") == "cluster"
    assert method_on(store, walks().assign(step=range(300)), time="step") == "series"
    for options, message in [
        ({"cluster": "idd"}, "Did you mean"),
        ({"cluster": "id", "independent_rows": True}, "does not go with"),
        ({"time": "word"}, "a number or a date in each row"),
        ({"cluster": "word"}, "several values"),
    ]:
        with pytest.raises(InputError, match=message):
            store.load(visits().assign(word="x"), "e", **options)


def test_a_method_for_independent_rows_decides_nothing_more(store):
    store.load(visits(size=40), "d")
    (test,) = store.test("d", "a _||_ b", method="g")
    assert (test.p < 1e-3, test.verdict) == (True, "inconclusive")


@pytest.mark.parametrize("frame", [visits(), walks()], ids=["clusters", "series"])
def test_learning_invents_no_arc(store, frame):
    store.load(frame, "d")
    assert store.learn("d").arcs == []
    store.load(frame, "d", independent_rows=True, replace=True)
    assert store.learn("d").arcs != []


def test_the_bootstrap_draws_whole_clusters_and_blocks():
    numbers, generator = np.arange(1_000), np.random.default_rng(0)
    drawn = resampled(dataset_of({"x": numbers * 1.0, "cluster": numbers // 5}), generator)
    assert (drawn.values["x"] % 5 == numbers % 5).all()
    assert (drawn.units.clusters == numbers // 5).all()
    drawn = resampled(dataset_of({"x": numbers * 1.0, "time": numbers}), generator)
    assert 0.98 < (np.diff(drawn.values["x"]) == 1).mean() < 1


@pytest.mark.parametrize("file", ["out.csv", "out.parquet"])
def test_clusters_survive_an_export(store, file):
    store.load(visits(), "d")
    store.export("d", file)
    assert "60 clusters" in store.load(file).notes[0]


def test_a_sample_drawn_in_place_keeps_its_clusters(store, monkeypatch):
    monkeypatch.setattr("cistore.data.counting.drawing.SAMPLE_ROWS", 1_000)
    (visits(2_000, 10) > 0).assign(id=visits(2_000, 10).id).to_parquet("big.parquet")
    store.load("big.parquet", in_place=True)
    (test,) = store.test("big", "a _||_ b")
    assert (test.method, test.from_sample, test.rows < 2_000) == ("cluster", True, True)


def test_real_studies(store, shared):
    for name in ("NMES1988", "nhefs", "iris", "penguins", "lalonde", "flchain", "opt"):
        assert "allow for" not in str(store.load(shared / f"datasets/{name}.csv").notes)
    store.load(shared / "datasets/pbcseq.csv")
    assert store.test("pbcseq", "trt _||_ hepato")[0].verdict != "dependent"
    assert store.test("pbcseq", "bili _||_ hepato")[0].verdict == "dependent"


def test_a_table_written_out_case_by_case_is_no_series_though_one_run_is_mislabelled(store):
    cells = [[f"s{number >> bit & 1}" for bit in range(6)] for number in range(64)]
    cells[3] = cells[1]
    counts = np.random.default_rng(0).integers(5, 60, 64)
    frame = pd.DataFrame(np.repeat(cells, counts, axis=0), columns=list("abcdef"))
    store.load(frame, "d")
    assert store.test("d", "a _||_ b")[0].method == "g"
