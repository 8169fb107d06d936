import random
from itertools import product

import numpy as np
import pytest
from conftest import EXAMPLES
from scipy.stats import chi2_contingency

from cistore import InputError


@pytest.mark.parametrize(
    ("file", "statement", "method", "statistic", "df", "p", "rows"),
    [
        ("UCBAdmissions", "Admit _||_ Gender | Dept", "g", 21.73551, 6, 0.001351993, 4526),
        ("UCBAdmissions", "Admit _||_ Gender | Dept", "chi2", 19.93841, 6, 0.002840164, 4526),
        ("Reinis", "systol _||_ smoke | family, phys", "g", 13.045, 4, 0.0111, 1841),
    ],
)
def test_published_tests(store, shared, file, statement, method, statistic, df, p, rows):
    store.load(shared / f"datasets/{file}.csv")
    (test,) = store.test(file, statement, method=method)
    assert (test.df, test.rows, test.verdict) == (df, rows, "dependent")
    assert test.statistic == pytest.approx(statistic, abs=5e-4)
    assert test.p == pytest.approx(p, rel=5e-3 if file == "Reinis" else 1e-6)
    (kept,) = store.sql("FROM ci_tests")
    assert (kept["statistic"], kept["method"], kept["df"]) == (test.statistic, method, df)


@pytest.fixture
def load(store, write):
    def load(header, rows, **options):
        text = "\n".join(",".join(map(str, row)) for row in [header, *rows])
        store.load(write("d.csv", text), replace=True, **{"header": True, **options})

    return load


def test_no_degrees_of_freedom_is_cannot_test(store, load):
    load("xyz", ["aaa"] * 10 + ["bbb"] * 10)
    (test,) = store.test("d", "x _||_ y | z")
    assert (test.df, test.p, test.statistic, test.verdict) == (0, None, 0, "cannot test")


def test_empty_strata_give_no_degrees_of_freedom(store, load):
    load("xyzw", ["0000", "1100"] * 10 + ["0011", "0111", "1011", "1111"] * 5)
    g, chi2 = (store.test("d", "x _||_ y | z, w", method=method)[0] for method in ("g", "chi2"))
    assert (round(g.statistic, 3), round(chi2.statistic, 9), g.df) == (27.726, 20, 2)
    assert g.verdict == "dependent"


def test_a_vast_conditioning_set_cannot_be_tested(store, load):
    rng, names = random.Random(0), [f"z{i}" for i in range(20)]
    load(["x", "y", *names], [[rng.randrange(10) for _ in range(22)] for _ in range(200)])
    (test,) = store.test("d", f"x _||_ y | {', '.join(names)}")
    assert (test.verdict, test.rows) == ("cannot test", 200)


def test_one_rare_case_is_no_evidence_of_independence(store, load):
    load("xy", ["a0", "a1"] * 500 + ["b0"])
    assert store.test("d", "x _||_ y")[0].verdict == "cannot test"


@pytest.mark.parametrize("states", [2, 7])
@pytest.mark.parametrize("method", ["g", "chi2"])
def test_statistics_agree_with_scipy_on_incomplete_rows(store, load, states, method):
    rng = random.Random(states)
    rows = [
        ["NA" if rng.random() < 0.05 else rng.randrange(states) for _ in "xyzc"] for _ in range(900)
    ]
    load("xyzc", rows)
    for text, chosen in (("", rows), (", c=1", [row for row in rows if row[3] == 1])):
        complete = [row for row in chosen if "NA" not in row[:3]]
        statistic = df = 0
        for z in range(states):
            table = np.zeros((states, states))
            for x, y, *_ in (row for row in complete if row[2] == z):
                table[x, y] += 1
            table = table[table.any(axis=1)][:, table.any(axis=0)]
            result = chi2_contingency(table, False, "log-likelihood" if method == "g" else None)
            statistic, df = statistic + result.statistic, df + result.dof
        (test,) = store.test("d", f"x _||_ y | z{text}", method=method)
        assert (test.statistic, test.df, test.rows) == (pytest.approx(statistic), df, len(complete))
        assert text or test.dropped == len(rows) - len(complete)


def test_a_frequency_table_tests_like_its_rows(store, load):
    counts = dict(zip(product("ab", "cd", "ef"), [30, 0, 12, 25, 9, 14, 40, 7], strict=True))
    load("xyz", [cell for cell, count in counts.items() for _ in range(count)])
    expected = store.test("d", "x _||_ y | z")
    load([*"xyz", "people"], [(*cell, count) for cell, count in counts.items()], weight="people")
    assert store.test("d", "x _||_ y | z") == expected


def test_a_context_with_no_rows_cannot_be_tested(store, load):
    load("xycd", ["00aa", "11aa", "01bb", "10bb"] * 10)
    assert store.test("d", "x _||_ y | c=a, d=b")[0].verdict == "cannot test"
    with pytest.raises(InputError, match="not a state of c"):
        store.test("d", "x _||_ y | c=z")


def test_a_models_claims_are_tested_worst_first_with_holms_correction(store, write):
    store.load(EXAMPLES / "commute.csv")
    store.load(EXAMPLES / "commute.bif", "truth")
    tests = store.test("commute", against="truth")
    assert "dependent" not in {test.verdict for test in tests}
    assert sum(bool(test.statement.context) for test in tests) == 3
    store.load(write("wrong.dag", "dag { day -> traffic -> late; weather -> traffic; mode; fog }"))
    tests = store.test("commute", against="wrong")
    assert (str(tests[0].statement), tests[0].verdict) == ("late _||_ mode", "dependent")
    assert [test.p for test in tests] == sorted(test.p for test in tests)
    scaled = [(len(tests) - rank) * test.p for rank, test in enumerate(tests)]
    assert [t.adjusted_p for t in tests] == pytest.approx(np.maximum.accumulate(scaled).clip(max=1))
    assert "fog" in tests.notes[0]


@pytest.mark.parametrize(("scale", "verdict"), [(1, "inconclusive"), (100, "independent")])
def test_a_correction_for_many_tests_is_no_reason_to_accept(store, load, scale, verdict):
    same, other = 125 * scale + 12 * round(scale**0.5), 125 * scale - 12 * round(scale**0.5)
    load(
        "xyzn",
        [(x, y, z, same if x == y else other) for x, y, z in product("ab", repeat=3)],
        weight="n",
    )
    store.add("claims", "x _||_ y | z", "x _||_ z", "y _||_ z")
    test = store.test("d", against="claims", alpha=0.02)[0]
    assert (test.p < 0.02 < test.adjusted_p, test.verdict) == (True, verdict)


def test_a_rejected_claim_names_the_subgroup_where_it_fails(store):
    store.load(EXAMPLES / "commute.csv")
    store.add("claim", "late _||_ traffic | mode")
    (test,) = store.test("commute", against="claim")
    assert test.strongest_in.states == {"mode": "bus"}
    (inside,) = store.test("commute", "late _||_ traffic | mode=bus")
    assert (test.strongest_in.effect, test.strongest_in.rows) == (
        pytest.approx(inside.effect),
        inside.rows,
    )


@pytest.mark.parametrize(
    ("count", "verdict"), [(2, "inconclusive"), (100, "inconclusive"), (200, "independent")]
)
def test_even_a_perfect_fit_needs_enough_cases(store, load, count, verdict):
    load("xy", ["00", "01", "10", "11"] * count)
    assert store.test("d", "x _||_ y")[0].verdict == verdict


@pytest.mark.parametrize("method", ["auto", "g", "chi2"])
def test_a_copy_is_found_in_a_sparse_table(store, load, method):
    rng = random.Random(0)
    load("xyz", [(x := rng.choice("abc"), x, f"s{i % 60}") for i in range(300)])
    (test,) = store.test("d", "x _||_ y | z", method=method)
    assert (test.verdict, test.effect) == ("dependent", pytest.approx(1))
    assert store.test("d", "x _||_ y | z", method=method) == [test]


def test_sampling_weights_do_not_multiply_the_evidence(store, load):
    rng = random.Random(0)
    rows = [(rng.choice("ab"), rng.choice("cd"), rng.randint(1_000, 9_000)) for _ in range(1_000)]
    with pytest.raises(InputError, match=r'weight_kind="count" or weight_kind="sampling"'):
        load("xyw", rows, weight="w")
    found = {}
    for kind in ("count", "sampling"):
        load("xyw", rows, weight="w", weight_kind=kind)
        (found[kind],) = store.test("d", "x _||_ y")
    assert (found["count"].p < 1e-9, found["sampling"].p > 0.05) == (True, True)
    assert (found["sampling"].rows, found["sampling"].dropped) == (1_000, 0)
    load("xyw", [(x, y, w / 7) for x, y, w in rows], weight="w")
    assert store.test("d", "x _||_ y")[0].p == pytest.approx(found["sampling"].p)


@pytest.fixture
def fork(load):
    z, x, y = np.random.default_rng(0).normal(size=(3, 5_000))
    load("xyz", zip(z + x, z + y, z, strict=True))


@pytest.mark.usefixtures("fork")
def test_a_bin_does_not_hold_a_variable_fixed(store):
    whole, inside = store.test("d", "x _||_ y | z", "x _||_ y | z=2", margin=0.2)
    assert (whole.verdict, inside.verdict, inside.rows) == ("independent", "independent", 1_250)
    (binned,) = store.test("d", "x _||_ y | z", method="g")
    assert (binned.verdict, binned.p < 0.01, "only in bins" in binned.reason) == (
        "inconclusive",
        True,
        True,
    )


def test_a_function_of_what_is_given_cannot_be_tested(store, load):
    z = np.random.default_rng(0).normal(size=2_000)
    load("xyzw", zip(z > 0, z > 0.05, z, np.exp(z), strict=True))
    tests = store.test("d", "x _||_ y | z", "w _||_ x | z")
    assert [test.verdict for test in tests] == ["cannot test"] * 2


def test_counts_of_measurements_test_like_their_rows(store, load):
    rng = np.random.default_rng(0)
    z, x, y = rng.normal(size=(3, 400))
    rows = list(zip(z + x, z + y + 0.3 * x, z, rng.integers(1, 3, 400), strict=True))
    load("xyzn", rows, weight="n")
    (counted,) = store.test("d", "x _||_ y | z")
    load("xyz", [row[:3] for row in rows for _ in range(row[3])])
    (listed,) = store.test("d", "x _||_ y | z")
    assert (counted.rows, counted.statistic) == (
        listed.rows,
        pytest.approx(listed.statistic, rel=0.25),
    )


def test_sets_of_variables(store, load):
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 1_000))
    load("abyuvw", zip(a, b, a * b + noise, a > 0, b > 0, (a > 0) ^ (b > 0), strict=True))
    tests = store.test("d", "y _||_ a, b", "w _||_ u, v", "w _||_ u")
    assert [test.verdict for test in tests] == ["dependent", "dependent", "independent"]


def test_what_bins_and_corrections_hid_in_published_data(store, shared):
    store.load(shared / "datasets/iris.csv")
    assert store.test("iris", "Sepal.Length _||_ Species | Petal.Length")[0].verdict == "dependent"
    store.analyze(shared / "datasets/indo_rct.csv")
    assert store.implies("indo_rct", "outcome _||_ rx").answer != "implied"
    store.load(shared / "datasets/nhefs.csv")
    store.load(shared / "faults/nhefs.dagitty", "drawn")
    assert "cannot test" not in {test.verdict for test in store.test("nhefs", against="drawn")}
    store.load(shared / "datasets/card.csv", weight="weight", weight_kind="sampling")
    assert store.test("card", "momdad14 _||_ nearc4")[0].p > 0.05
