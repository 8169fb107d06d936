import random

import figure1
import numpy as np
import oracles
import pytest

from cistore import InputError, LimitError
from cistore.formats.bif import write_bif
from cistore.inference.elimination import infer
from cistore.model.cpt import Cpt, Network
from cistore.model.statement import Statement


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


def test_inference_agrees_with_the_full_joint_distribution():
    rng, saved = random.Random(0), 0
    for _ in range(150):
        network = oracles.random_network(rng, rng.randint(2, 7))
        names = rng.sample(list(network.states), len(network.states))
        asked = names[: rng.randint(1, 2)]
        given = {n: rng.choice(network.states[n]) for n in names[2:] if rng.random() < 0.3}
        result = infer(network, asked, given)
        expected = margin(network, oracles.full_joint(network), asked, given)
        assert np.allclose([row.probability for row in result.rows], expected.ravel())
        assert all(np.array(result.with_csi) <= result.without_csi)
        saved += result.without_csi.multiplications - result.with_csi.multiplications
    assert saved


@pytest.mark.parametrize("seed", range(10))
def test_csi_separation_holds_in_the_full_joint_distribution(store, write, seed):
    rng = random.Random(seed)
    network = oracles.random_network(rng, 5)
    store.load(write("n.bif", "".join(write_bif(network))))
    joint, questions = oracles.full_joint(network), []
    for one in oracles.elementary(network.states):
        for fixed in filter(None, oracles.subsets(one.given)):
            context = [(name, rng.choice(network.states[name])) for name in sorted(fixed)]
            questions.append(Statement.of(one.a, one.b, set(one.given) - fixed, context=context))
    verdicts = store.implies("n", questions)
    assert {verdict.answer for verdict in verdicts} <= {"implied", "unknown"}
    for one in (verdict.statement for verdict in verdicts if verdict.answer == "implied"):
        p = margin(network, joint, [*one.a, *one.b, *one.given], dict(one.context))
        assert np.allclose(p * p.sum(axis=(0, 1)), p.sum(axis=0)[None] * p.sum(axis=1)[:, None])


def test_csi_separation_finds_what_the_graph_does_not(store, write):
    store.load(write("f.csv", figure1.WHOLE))
    verdicts = store.implies("f", "B _||_ E | A=0", "B _||_ E | A=1", "B _||_ E | A", explain=True)
    assert [verdict.answer for verdict in verdicts] == ["implied", "unknown", "not implied"]
    assert "B _||_ D | A=0" in map(str, verdicts[0].support)
    with pytest.raises(InputError, match="not a state of A"):
        store.implies("f", "B _||_ E | A=2")


def binary_network(tables):
    cpts = {name: Cpt(name, parents, np.array(table)) for name, (parents, table) in tables.items()}
    return Network(dict.fromkeys(tables, ("0", "1")), cpts)


def test_impossible_evidence_is_refused():
    network = binary_network({"a": ((), [1.0, 0.0]), "b": ((), [0.5, 0.5])})
    with pytest.raises(InputError, match="a=1 has probability 0"):
        infer(network, ["b"], {"a": "1"})


def test_much_evidence_does_not_underflow():
    sensors = {f"s{i}": (("x",), [[0.999, 0.001], [0.001, 0.999]]) for i in range(401)}
    network = binary_network({"x": ((), [0.5, 0.5]), **sensors})
    given = {name: str(int(i > 200)) for i, name in enumerate(sensors)}
    assert infer(network, ["x"], given).rows[0].probability == pytest.approx(0.999)


def test_a_query_too_large_for_memory_is_refused():
    roots = {f"r{i}": ((), [0.5, 0.5]) for i in range(30)}
    table = [[[0.1, 0.9], [0.2, 0.8]], [[0.3, 0.7], [0.4, 0.6]]]
    pairs = {f"{a}{b}": ((a, b), table) for a in roots for b in roots if a < b}
    with pytest.raises(LimitError, match="Ask for fewer"):
        infer(binary_network(roots | pairs), ["r0"], dict.fromkeys(pairs, "0"))


@pytest.mark.parametrize("given", [{"A": 1}, "A=1", ["A = 1"]])
def test_evidence_may_be_given_in_several_ways(store, write, given):
    store.load(write("f.csv", figure1.WHOLE))
    assert store.infer("f", "C", given=given).rows[0].probability == pytest.approx(0.35)


@pytest.mark.parametrize("given", ["age=(0, 18]", 'age="(0, 18]"'])
def test_a_state_may_be_spelt_as_it_is_printed(store, write, given):
    store.load(write("t.csv", 'age,x=a,x=b\n"(0, 18]",0.2,0.8\n"(18, 65]",0.6,0.4\n'))
    assert store.infer("t", "x", given=given).rows[0].probability == pytest.approx(0.2)
