import random
import re
from itertools import product

import figure1
import numpy as np
import oracles
import pytest
from conftest import EXAMPLES

from cistore import InputError, LimitError
from cistore.formats.networks.bif import write_bif
from cistore.inference.calculator import Calculator, Impossible
from cistore.inference.cases import for_each_case
from cistore.inference.compiled import CompiledNetwork, Evidence
from cistore.inference.union_product import Query
from cistore.model.cpt import Cpt, Network
from cistore.model.statement import Among, Statement


def test_csi_saves_the_operations_that_the_paper_counts(store, write):
    store.load(write("f.csv", figure1.WHOLE))
    result = store.infer("f", "A", "B", "C", "E")
    assert result.without_csi.multiplications - result.with_csi.multiplications >= 16
    assert result.without_csi.additions - result.with_csi.additions >= 8
    assert result.rows[0].probability == pytest.approx(0.45 * 0.6 * 0.7 * 0.1)


@pytest.mark.parametrize(
    ("name", "variable", "state", "given", "expected"),
    [
        ("asia", "lung", "yes", ["dysp=yes", "smoke=yes"], 0.148334),
        ("alarm", "HYPOVOLEMIA", "TRUE", ["BP=LOW", "CVP=HIGH"], 0.837227),
        ("win95pts", "PrtOn", "Yes", ["Problem1=No_Output"], 0.815792),
    ],
)
def test_published_posteriors(store, shared, name, variable, state, given, expected):
    store.load(shared / f"networks/{name}.bif.gz")
    found = {
        r.states[variable]: r.probability for r in store.infer(name, variable, given=given).rows
    }
    assert found[state] == pytest.approx(expected, abs=1e-6)


def margin(network, joint, variables, given):
    names = list(network.states)
    part = joint[
        tuple(network.states[n].index(given[n]) if n in given else slice(None) for n in names)
    ]
    free = [name for name in names if name not in given]
    table = np.einsum(part, range(len(free)), [free.index(name) for name in variables])
    return table / table.sum()


def test_the_union_product_agrees_with_the_full_joint_distribution():
    rng, saved = random.Random(0), 0
    for _ in range(150):
        network = oracles.random_network(rng, rng.randint(2, 7))
        names = rng.sample(list(network.states), len(network.states))
        asked = names[: rng.randint(1, 2)]
        given = {n: rng.choice(network.states[n]) for n in names[2:] if rng.random() < 0.3}
        runs = [Query(network, asked, given).run(use_csi=flag) for flag in (True, False)]
        expected = margin(network, oracles.full_joint(network), asked, given)
        assert all(np.allclose(table, expected) for table, _ in runs)
        assert all(np.array(runs[0][1]) <= runs[1][1])
        saved += runs[1][1].multiplications - runs[0][1].multiplications
    assert saved


def with_zeros(rng, size):
    network, cpts = oracles.random_network(rng, size), {}
    for name, cpt in network.cpts.items():
        table = np.where(cpt.table < 0.2, 0, cpt.table)
        cpts[name] = Cpt(name, cpt.parents, table / table.sum(axis=-1, keepdims=True))
    return Network(network.states, cpts)


def weighted_joint(network, evidence):
    """By the definitions: an intervention deletes a table, and evidence multiplies."""
    kept = {v: cpt for i, (v, cpt) in enumerate(network.cpts.items()) if i not in evidence.done}
    ones = {v: Cpt(v, (), np.ones(len(states))) for v, states in network.states.items()}
    joint = oracles.full_joint(Network(network.states, ones | kept))
    seen = {v: np.arange(joint.shape[v]) == k for v, k in evidence.fixed.items()}
    for v, factor in (*seen.items(), *evidence.likelihoods.items()):
        joint = joint * factor.reshape([-1 if axis == v else 1 for axis in range(joint.ndim)])
    return joint


@pytest.fixture(params=["easy", "planned", "in logarithms"])
def _every_way(request, monkeypatch):
    if request.param != "easy":
        for name in (
            "calculator._MOST_CELLS_UNPLANNED",
            "calculator._CELLS_TO_SHRINK",
            "plan.EINSUM_CELLS",
            "contraction.EINSUM_CELLS",
        ):
            monkeypatch.setattr(f"cistore.inference.{name}", 0)
        monkeypatch.setattr("cistore.inference.calculator._MOST_CELLS_FOR_MARGINALS", 40)
    if request.param == "in logarithms":
        for name in ("calculator", "cases"):
            monkeypatch.setattr(f"cistore.inference.{name}.TINY", 2)


@pytest.mark.usefixtures("_every_way")
def test_every_kind_of_question_agrees_with_the_full_joint_distribution():
    rng, impossible = random.Random(1), 0
    for _ in range(150):
        network = with_zeros(rng, size := rng.randint(3, 8))
        calculator, order = Calculator(CompiledNetwork(network)), rng.sample(range(size), size)
        sizes, asked = calculator.compiled.sizes, tuple(order[: rng.randint(1, 2)])
        fixed = {v: rng.randrange(sizes[v]) for v in order[2:] if rng.random() < 0.4}
        free = [v for v in order if v not in fixed]
        soft = {v: np.array([rng.random() for _ in range(sizes[v])]) for v in free[::3]}
        evidence = Evidence(fixed, frozenset(v for v in fixed if rng.random() < 0.3), soft)
        joint = weighted_joint(network, evidence)
        if not (total := joint.sum()):
            impossible += 1
            for ask in (calculator.joint, calculator.marginals, calculator.most_probable):
                with pytest.raises(Impossible):
                    ask(asked, evidence)
            continue
        table, logarithm = calculator.joint(asked, evidence)
        assert np.allclose(table, np.einsum(joint, range(size), asked) / total)
        marginals, again = calculator.marginals(free, evidence)
        assert np.allclose([logarithm, again], np.log(total))
        for v in free:
            assert np.allclose(marginals[v], np.einsum(joint, range(size), [v]) / total)
        for chosen in (asked, free):
            states, probability, _ = calculator.most_probable(chosen, evidence)
            expected = np.einsum(joint, range(size), chosen) / total
            assert np.allclose([probability, expected[tuple(states)]], expected.max())
    assert impossible


@pytest.mark.usefixtures("_every_way")
def test_each_case_gets_the_answer_of_its_own_evidence():
    rng = random.Random(2)
    for _ in range(40):
        network = with_zeros(rng, 6)
        compiled, (target, *seen) = CompiledNetwork(network), rng.sample(range(6), 4)
        columns = {
            v: np.array([rng.randrange(-(v % 2), compiled.sizes[v]) for _ in range(12)])
            for v in seen
        }
        rows, totals = for_each_case(compiled, (target,), columns, Evidence())
        for case, (row, total) in enumerate(zip(rows, totals, strict=True)):
            fixed = {v: codes[case] for v, codes in columns.items() if codes[case] >= 0}
            expected = np.einsum(weighted_joint(network, Evidence(fixed)), range(6), [target])
            assert np.isclose(np.exp(total), expected.sum())
            assert (
                np.allclose(row * expected.sum(), expected)
                if expected.any()
                else np.isnan(row).all()
            )


@pytest.mark.parametrize("seed", range(10))
def test_questions_with_states_agree_with_the_full_joint_distribution(store, write, seed):
    rng = random.Random(seed)
    network = with_zeros(rng, 5) if seed % 2 else oracles.random_network(rng, 5)
    store.load(write("n.bif", "".join(write_bif(network))))
    names, questions = list(network.states), []
    for one in rng.sample(oracles.elementary(names), 30):
        for fixed in oracles.subsets(one.given):
            context = [(name, rng.choice(network.states[name])) for name in sorted(fixed)]
            free = rng.choice([v for v in one.variables if v not in fixed])
            within = [Among(free, ("x",), outside=True)] if not fixed or rng.random() < 0.3 else []
            given = set(one.given) - fixed
            questions.append(Statement.of(one.a, one.b, given, context=context, within=within))
    verdicts = store.implies("n", questions)
    for verdict, one in zip(verdicts, questions, strict=True):
        fixed = {names.index(v): network.states[v].index(state) for v, state in one.context}
        sets = {names.index(v): np.arange(len(network.states[v])) > 0 for v, _, _ in one.within}
        axes = [*map(names.index, (*one.a, *one.b, *one.given))]
        p = np.einsum(weighted_joint(network, Evidence(fixed, likelihoods=sets)), range(5), axes)
        gap = abs(p * p.sum(axis=(0, 1)) - p.sum(axis=0)[None] * p.sum(axis=1)[:, None]).max()
        assert (verdict.method == "the network's numbers") == (gap > 1e-14)
        assert verdict.answer != "implied" or gap <= 1e-14
    assert len({verdict.answer for verdict in verdicts}) > 1


def test_csi_separation_finds_what_the_graph_does_not(store, write):
    store.load(write("f.csv", figure1.WHOLE))
    verdicts = store.implies("f", "B _||_ E | A=0", "B _||_ E | A=1", "B _||_ E | A", explain=True)
    assert [verdict.answer for verdict in verdicts] == ["implied", "not implied", "not implied"]
    assert verdicts[1].notes[0].count("p(") == 2
    assert "B _||_ D | A=0" in map(str, verdicts[0].support)
    with pytest.raises(InputError, match="not a state of A"):
        store.implies("f", "B _||_ E | A=2")


def binary_network(tables):
    cpts = {name: Cpt(name, parents, np.array(table)) for name, (parents, table) in tables.items()}
    return Network(dict.fromkeys(tables, ("0", "1")), cpts)


@pytest.fixture
def load(store, write):
    return lambda tables: store.load(write("n.bif", "".join(write_bif(binary_network(tables)))))


def test_impossible_evidence_is_refused_though_it_is_apart_from_the_question(store, load):
    load({"a": ((), [1.0, 0.0]), "b": ((), [0.5, 0.5])})
    with pytest.raises(InputError, match="a=1 has probability 0"):
        store.infer("n", "b", given={"a": True})


def test_much_evidence_does_not_underflow(store, load):
    sensors = {f"s{i}": (("x",), [[0.999, 0.001], [0.001, 0.999]]) for i in range(2_001)}
    load({"x": ((), [0.5, 0.5]), **sensors})
    given = {name: int(i > 1_000) for i, name in enumerate(sensors)}
    result = store.infer("n", "x", given=given)
    assert result.rows[0].probability == pytest.approx(0.999)
    assert result.log_evidence_probability == pytest.approx(np.log(0.5) + 1_000 * np.log(0.000999))
    assert store.infer("n", given=given, each=True).marginals["x"]["0"] == pytest.approx(0.999)


def test_a_query_too_large_for_memory_is_refused(store, load):
    roots = {f"r{i}": ((), [0.5, 0.5]) for i in range(30)}
    table = [[[0.1, 0.9], [0.2, 0.8]], [[0.3, 0.7], [0.4, 0.6]]]
    pairs = {f"{a}{b}": ((a, b), table) for a in roots for b in roots if a < b}
    load(roots | pairs)
    with pytest.raises(LimitError, match="Ask for fewer"):
        store.infer("n", "r0", given=dict.fromkeys(pairs, "0"))


@pytest.mark.parametrize(
    ("file", "arguments"), [("faults/switch60", "switch60"), ("networks/link", "link-leaves")]
)
def test_questions_that_the_evidence_makes_easy_are_answered(store, shared, file, arguments):
    store.load(shared / f"{file}.bif.gz", "n")
    target, *rest = (shared / f"faults/{arguments}.args").read_text().split()
    result = store.infer("n", target, given=rest[1::2])
    other = store.infer(
        "n", given=[*rest[1::2], f"{target}={result.rows[0].states[target]}"], each=True
    )
    ratio = other.log_evidence_probability - result.log_evidence_probability
    assert np.exp(ratio) == pytest.approx(result.rows[0].probability)


def test_a_file_of_cases_has_gaps_numbers_and_an_impossible_row(store, write):
    tables = "age=(0; 18],age=(18; 65]\n1,0\n\nage,x=a,x=b\n(0; 18],0.2,0.8\n(18; 65],0.6,0.4\n"
    store.load(write("t.csv", re.sub(r"((?:age=)?\(\d+); (\d+\])", r'"\1, \2"', tables)))
    result = store.infer("t", "x", cases=write("c.csv", "id,age,x\n1,18,b\n2,NA,b\n3,29.5,a\n"))
    assert result.possible.tolist() == [True, True, False]
    assert np.allclose(result.probabilities, [[0.2, 0.8], [0.2, 0.8], [np.nan] * 2], equal_nan=True)
    assert "id, x" in result.notes[0]


def test_soft_evidence_keeps_its_scale(store):
    store.load(EXAMPLES / "commute.bif")
    dry = store.infer("commute", "weather").rows[0].probability
    result = store.infer("commute", "weather", likelihood=["weather=2,8"])
    assert result.evidence_probability == pytest.approx(2 * dry + 8 * (1 - dry))
    with pytest.raises(InputError, match="dry, rain"):
        store.infer("commute", "weather", likelihood={"weather": [1]})


def test_an_intervention_needs_a_stated_graph_with_the_directions_that_matter(store, write):
    store.analyze(EXAMPLES / "commute.csv", columns=["day", "traffic", "late"])
    store.csi("commute", tolerance=0.01, save="copy")
    for name in ("commute", "copy"):
        with pytest.raises(InputError, match=r"stands behind(.|\n)*store.export"):
            store.infer(name, "late", do={"traffic": "heavy"})
    store.load(write("open.dagitty", "pdag { day -- traffic -- late }"))
    with pytest.raises(InputError, match="Give them directions"):
        store.learn("commute", graph="open")
    store.load(write("causes.dagitty", "dag { day -> traffic -> late }"))
    store.learn("commute", graph="causes")
    before, after = (store.infer("commute", "day", do=do).rows for do in ({}, {"traffic": "heavy"}))
    assert before[0].probability == pytest.approx(after[0].probability)


def test_an_intervention_along_an_open_edge_is_refused(store, write):
    rows = ["a,b,x,y", *(",".join(row) for row in product("01", repeat=4) for _ in range(3))]
    store.load(write("d.csv", "\n".join(rows)))
    store.load(write("g.dagitty", "pdag { a -> x  b -> x  a -> y  b -> y  x -- y }"))
    store.learn("d", graph="g")
    for done, asked in ("xy", "yx"):
        with pytest.raises(InputError, match=f"direction of {done} -- {asked}"):
            store.infer("d", asked, do={done: 1})


@pytest.mark.parametrize("given", [{"A": 1}, "A=1", ["A = 1"]])
def test_evidence_may_be_given_in_several_ways(store, write, given):
    store.load(write("f.csv", figure1.WHOLE))
    assert store.infer("f", "C", given=given).rows[0].probability == pytest.approx(0.35)


@pytest.mark.parametrize("given", ["age=(0, 18]", 'age="(0, 18]"'])
def test_a_state_may_be_spelt_as_it_is_printed(store, write, given):
    store.load(write("t.csv", 'age,x=a,x=b\n"(0, 18]",0.2,0.8\n"(18, 65]",0.6,0.4\n'))
    assert store.infer("t", "x", given=given).rows[0].probability == pytest.approx(0.2)


@pytest.mark.parametrize("rows", [3, 2_000])
def test_a_new_state_or_a_number_past_the_bins_does_not_stop_the_other_cases(store, write, rows):
    lines = [
        f"{'ab'[i % 2]},{i % 100 + 0.5},{'yes' if i % 100 >= 75 else 'no'}" for i in range(800)
    ]
    store.analyze(write("d.csv", "\n".join(["plan,age,churn", *lines])))
    more = [f"a,{i / rows}" for i in range(rows)]
    cases = write("cases.csv", "\n".join(["plan,age", "a,99.6", "family,30", "b,-4", *more]))
    result = store.infer("d", "churn", cases=cases)
    top, bottom = (store.infer("d", "churn", given={"age": age}).rows[1] for age in (90, 10))
    assert top.probability > 0.9 > 0.1 > bottom.probability
    expected = [top.probability, np.nan, bottom.probability]
    assert result.probabilities[:3, 1] == pytest.approx(expected, nan_ok=True)
    assert result.unknown_states == {1: '"family" is no state of plan'}
    assert result.to_records()[1]["note"] == result.unknown_states[1]


def test_cases_that_all_have_new_states_are_all_marked(store, write):
    store.load(EXAMPLES / "commute.bif")
    result = store.infer("commute", "late", cases=write("cases.csv", "mode\ntram\ncar\n"))
    assert list(result.unknown_states) == [0, 1]
    assert [row["evidence_probability"] for row in result.to_records()] == [None, None]
