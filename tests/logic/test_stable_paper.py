"""The examples and propositions of Niepert, Van Gucht and Gyssens."""

import random
from itertools import product

import families
import pytest
from oracles import elementary, letters, names_for, premises_of, statement_of
from pysat.solvers import Glucose4

from cistore.logic.reasoner import decide
from cistore.model.statement import Statement


def lattice_in_sql(store):
    return {"".join(row["member"]) for row in store.sql("SELECT member FROM lattice_members")}


def test_example_13_lattice(store):
    store.add("m", "variables: a, b, c, d", "I(a, b|c)")
    assert lattice_in_sql(store) == {"c", "cd"}


def test_example_15_lattices_cover_the_conclusion(store):
    store.add("m", "I(a, b|∅)", "I(d, e|a)", "I(d, e|b)", stable=True)
    assert lattice_in_sql(store) == {"", "a", "b", "d", "e", "ab", "de"}


def test_example_33_is_decided_by_sat(store):
    store.add("m", "I(a, b|∅)", "I(d, e|a)", "I(d, e|b)", stable=True)
    verdict = store.implies("m", "I(d, e|∅)", explain=True)
    assert (verdict.answer, verdict.method, len(verdict.support)) == ("implied", "SAT", 3)


@pytest.mark.parametrize("stable", [True, False])
def test_example_16(store, stable):
    store.add("m", letters("ab| ab|c ab|d ab|cd cd|a cd|b cd|ab"), stable=stable)
    assert store.implies("m", "c _||_ d").answer == "implied"


def test_proposition_18_neither_pair_follows(store):
    store.add("m", letters("ab| ab|c"), stable=True)
    assert [v.answer for v in store.implies("m", letters("ac| bc|"))] == ["not implied"] * 2


def test_proposition_21_has_no_intersection_and_no_markov_network(store):
    store.add("m", letters("ab|cd ad|bc"), stable=True)
    assert store.implies("m", "a _||_ b, d | c").answer == "not implied"
    closure = store.closure("m")
    assert closure.markov_network is None
    assert closure.obstacle in letters("ab|c ad|c")


def test_example_29_reduces_a_formula(store):
    premises, _ = families.reduction([[1, 3], [-1, -2, 3]], 3)
    statements = [Statement.of(*(["abcde"[i] for i in part] for part in one)) for one in premises]
    assert statements == letters("ac| cd|ab ce|ab")
    store.add("m", statements, stable=True)
    assert lattice_in_sql(store) == {"", "b", "d", "e", "bd", "be", "de", "bde", "ab", "abe", "abd"}


def test_example_36_prunes_to_one_statement(store):
    store.add("m", letters("ab| ab|c"), stable=True)
    assert store.prune("m").redundant == 1
    assert [one.statement for one in store.show("m").statements] == ["a _||_ b"]


@pytest.mark.parametrize("compact", [False, True])
def test_definition_28_agrees_with_a_sat_solver(compact):
    rng, outcomes = random.Random(28), set()
    for _ in range(40):
        formula = families.random_3sat(rng, 7, rng.randint(25, 45))
        with Glucose4(bootstrap_with=formula) as solver:
            satisfiable = solver.solve()
        premises, question = families.reduction(formula, 7, compact=compact)
        stable = [statement_of(one, stable=True) for one in premises]
        verdict = decide(premises_of(stable, names_for(question[1][0] + 1)), statement_of(question))
        assert verdict.answer == ("not implied" if satisfiable else "implied")
        outcomes.add(satisfiable)
    assert outcomes == {True, False}


@pytest.mark.parametrize(("size", "count"), [(3, 15), (4, 1218)])
def test_the_number_of_stable_structures(store, size, count):
    store.add("m", elementary(names_for(size)), stable=True)
    rows = store.sql("SELECT list(member::VARCHAR) AS sets FROM lattice_members GROUP BY statement")
    unions = {frozenset()}
    for row in rows:
        unions |= {union.union(row["sets"]) for union in unions}
    assert len(unions) == count


def test_sat_closes_three_variables_into_the_same_15_structures():
    names = names_for(3)
    statements = [one.as_stable() for one in elementary(names)]
    closures = set()
    for chosen in product([False, True], repeat=len(statements)):
        premises = premises_of([s for s, c in zip(statements, chosen, strict=True) if c], names)
        closures.add(tuple(decide(premises, one).answer for one in statements))
    assert len(closures) == 15
