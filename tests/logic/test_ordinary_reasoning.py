import random
from fractions import Fraction
from itertools import combinations

import families
import numpy as np
import pytest
from oracles import (
    elementary,
    holds,
    letters,
    names_for,
    premises_of,
    random_dag,
    statement_of,
    subsets,
)

from cistore.logic.graphs.separation import find_open_path
from cistore.logic.graphs.statements import own_statements
from cistore.logic.ordinary import semigraphoid, shannon
from cistore.logic.ordinary.elementary import elementary as numbered
from cistore.logic.ordinary.rules import RULES, rule_instances
from cistore.logic.ordinary.triples import Premise, Triple
from cistore.logic.ordinary.witnesses import Checker
from cistore.logic.pruning import find_redundant
from cistore.logic.reasoner import IF_STABLE, decide
from cistore.model.bits import mask
from cistore.model.statement import Statement
from cistore.model.table import StatementTable
from cistore.model.verdict import Counterexample
from cistore.progress import Deadline

# In the order of the published list of structures.
FOUR = elementary("abcd")


def parts_of(statement, names):
    """The elementary statements that say the same."""
    free = set(names) - set(statement.variables) if statement.stable else set()
    return {
        Statement.of([a], [b], [*statement.given, *extra])
        for a in statement.a
        for b in statement.b
        for extra in subsets({*statement.a, *statement.b, *free} - {a, b})
    }


def check_evidence(verdict, premises, names):
    if verdict.answer == "implied":
        assert set(verdict.support) <= set(premises)
        known = {one.as_ordinary() for one in verdict.support}
        for step in verdict.steps:
            assert {one.as_ordinary() for one in step.premises} <= known
            known.add(step.conclusion.as_ordinary())
        assert (
            decide(premises_of(verdict.support, names), verdict.statement).answer != "not implied"
        )
    elif verdict.counterexample:
        assert all(holds(verdict.counterexample, one) for one in premises)
        assert not holds(verdict.counterexample, verdict.statement)
    else:
        assert verdict.answer == "unknown" or verdict.method == "four-variable theorem"


def closed_sets():
    """Every set of the 24 statements that the rules leave as it is, built a statement at a time."""
    _, needs, gives = rule_instances()
    sets = np.zeros(1, np.int32)
    for bit in range(24):
        sets = np.concatenate([sets, sets | 1 << bit])
        decided = (2 << bit) - 1
        for need, give in zip(needs.tolist(), gives.tolist(), strict=True):
            if need <= decided and (need | give) >> bit & 1:
                sets = sets[(sets & need != need) | (~sets & give & decided == 0)]
    return set(sets.tolist())


@pytest.fixture
def published(shared):
    lines = (shared / "expected/four-variable-models.txt").read_text().split()
    return np.array([[character == "0" for character in line] for line in lines])


def test_the_rules_close_to_18478_structures():
    assert len(closed_sets()) == 18_478


def test_the_rules_close_to_the_published_structures(published):
    ours = [triple.statement("abcd") for triple in numbered(4).triples]
    weights = [1 << ours.index(one) for one in FOUR]
    assert closed_sets() == set((published @ weights).tolist())


@pytest.mark.parametrize("seed", range(4))
def test_four_variable_answers_agree_with_the_published_structures(published, seed):
    rng = random.Random(seed)

    def any_statement():
        triple = rng.choice([families.elementary] * 5 + [families.dense])(rng, 4)
        return Statement.of(*(["abcd"[i] for i in p] for p in triple), stable=rng.random() < 0.12)

    def models_of(statement):
        return published[:, [FOUR.index(one) for one in parts_of(statement, "abcd")]].all(axis=1)

    for _ in range(60):
        statements = [any_statement() for _ in range(rng.randint(1, 6))]
        premises = premises_of(statements, "abcd")
        models = np.all([models_of(one) for one in statements], axis=0)
        for question in (any_statement() for _ in range(6)):
            verdict = decide(premises, question, explain=True)
            assert verdict.answer == (
                "implied" if models_of(question)[models].all() else "not implied"
            )
            check_evidence(verdict, statements, "abcd")


@pytest.mark.parametrize(("size", "count"), [(5, 5), (5, 10), (5, 20), (6, 10), (6, 25), (6, 45)])
def test_every_counterexample_meets_the_definition(size, count):
    rng, names, methods = random.Random(count), names_for(size), set()
    for _ in range(25):
        statements = [
            statement_of(families.elementary(rng, size), rng.random() < 0.05) for _ in range(count)
        ]
        question = statement_of(families.elementary(rng, size), rng.random() < 0.2)
        verdict = decide(premises_of(statements, names), question, explain=True)
        check_evidence(verdict, statements, names)
        methods.add(verdict.method)
    assert len(methods) > 1


def random_distribution(rng, names):
    """Functions of a few coins, so that many statements hold."""
    functions = [
        lambda x, y, z: x ^ y,
        lambda x, y, z: x & y,
        lambda x, y, z: x,
        lambda x, y, z: x + y,
        lambda x, y, z: 2 * x + y,
        lambda x, y, z: y if x else z,
    ]
    recipes = [(rng.choice(functions), rng.sample(range(5), 3)) for _ in names]
    rows = [tuple(f(*(t >> i & 1 for i in coins)) for f, coins in recipes) for t in range(32)]
    return Counterexample(tuple(names), tuple(rows), (1,) * 32)


@pytest.mark.parametrize("seed", range(12))
def test_nothing_false_follows_from_what_holds_in_a_distribution(seed):
    rng, names = random.Random(seed), names_for(5 + seed % 2)
    distribution = random_distribution(rng, names)
    true = [one for one in elementary(names) if holds(distribution, one)]
    false = [one for one in elementary(names) if one not in true]
    stable = [one.as_stable() for one in true if holds(distribution, one.as_stable())]
    premises = premises_of(true + stable, names)
    unstable = [one.as_stable() for one in true if one.as_stable() not in stable]
    for question in rng.sample(false, 12) + unstable[:4]:
        assert decide(premises, question).answer != "implied"


def test_the_exact_check_agrees_with_the_definition():
    rng, names, outcomes = random.Random(0), names_for(5), set()
    for _ in range(300):
        distribution = random_distribution(rng, names)
        premise = statement_of(families.dense(rng, 5), rng.random() < 0.5)
        question = statement_of(families.dense(rng, 5))
        expected = holds(distribution, premise) and not holds(distribution, question)
        assert (
            Checker(distribution).refutes(StatementTable.of([premise], names), question) == expected
        )
        outcomes.add(expected)
    assert outcomes == {True, False}


def test_the_search_for_dominant_triples_finds_exactly_the_semigraphoid_closure():
    rng, names = random.Random(0), names_for(5)
    for _ in range(15):
        triples = [families.dense(rng, 5) for _ in range(rng.randint(2, 8))]
        closure = set().union(*(parts_of(statement_of(one), names) for one in triples))
        size = 0
        while size < (size := len(closure)):
            for x, y, z in (
                (x, y, z) for x in names for y in names for z in names if len({x, y, z}) == 3
            ):
                for k in subsets(set(names) - {x, y, z}):
                    if {Statement.of([x], [y], k), Statement.of([x], [z], [*k, y])} <= closure:
                        closure |= {Statement.of([x], [z], k), Statement.of([x], [y], [*k, z])}
        premises = [Premise(Triple(*map(mask, one)), 0, row) for row, one in enumerate(triples)]
        for goal in numbered(5).triples:
            proof = semigraphoid.prove_by_semigraphoid(
                premises,
                goal,
                lambda one: one.statement(names),
                lambda row, t=triples: statement_of(t[row]),
                Deadline(),
            )
            assert (proof is not None) == (goal.statement(names) in closure)


@pytest.mark.parametrize(
    ("premises", "question"),
    [("ab|c ac|b", "ab|"), ("ab| ac|", "ab|c"), ("ab|", "ab|c"), ("ab|c", "ab|")],
    ids=["intersection", "composition", "strong union", "dropping a condition"],
)
def test_invalid_rules_are_refuted(premises, question):
    verdict = decide(premises_of(letters(premises), "abc"), *letters(question), explain=True)
    assert verdict.answer == "not implied"
    assert verdict.counterexample
    check_evidence(verdict, letters(premises), "abc")


def test_it_says_when_stable_premises_would_do(store):
    store.add("m", "variables: a, b, c", "a _||_ b")
    assert store.implies("m", "a _||_ b | c").notes == (IF_STABLE,)
    assert store.implies("m", "a _||_ c").notes == ()


def test_weak_union_is_applied_and_conditions_are_not_dropped(store):
    store.add("m", "p _||_ q, r | s", "q _||_ r")
    answers = [v.answer for v in store.implies("m", "p _||_ q | r, s", "p _||_ q")]
    assert answers == ["implied", "not implied"]


@pytest.mark.parametrize(("size", "middle"), [(8, 4), (12, 6), (30, 15), (200, 77)])
def test_a_markov_chain_of_ordered_statements(store, size, middle):
    chain = [
        Statement.of([f"v{k}"], [f"v{i}" for i in range(1, k - 1)], [f"v{k - 1}"])
        for k in range(3, size + 1)
    ]
    store.add("chain", chain)
    assert store.implies("chain", f"v1 _||_ v{size} | v{middle}", explain=True).answer == "implied"
    assert store.implies("chain", f"v1 _||_ v{middle} | v{size}").answer == "not implied"


@pytest.mark.parametrize("seed", range(5))
def test_a_typed_dag_answers_like_the_dag(seed):
    rng = random.Random(seed)
    dag = random_dag(rng, 16, 0.15)
    premises = premises_of(own_statements(dag, dag.nodes), dag.nodes)
    for _ in range(25):
        question = statement_of(families.sparse(rng, 16))
        expected = "not implied" if find_open_path(dag, question) else "implied"
        assert decide(premises, question).answer == expected


@pytest.mark.parametrize("size", [5, 10, 40])
def test_shannon_proves_studenys_cyclic_rule(size):
    """Studený (1992): these need all their variables, so no four-variable rule gives them."""
    ring = names_for(size)[1:]
    cycle = list(zip(ring, ring[1:] + ring[:1], strict=True))
    premises = premises_of([Statement.of(["v0"], [x], [y]) for x, y in cycle])
    verdict = decide(premises, Statement.of(["v0"], [ring[1]], [ring[0]]), explain=True)
    assert (verdict.answer, verdict.method) == ("implied", "Shannon's inequalities")
    assert len(verdict.support) == len(ring)


def test_a_certificate_must_balance_exactly():
    space = numbered(3)
    ab, ac_b, ac, ab_c = (
        space.number(Triple(*t)) for t in [(1, 2, 0), (1, 4, 2), (1, 4, 0), (1, 2, 4)]
    )
    one, terms = Fraction(1), space.entropy_terms
    assert shannon.is_certificate(terms, {ab: one, ac_b: one}, {ab_c: one}, [ac])
    assert not shannon.is_certificate(
        terms, {ab: one, ac_b: one}, {ab_c: one - Fraction(1, 10**12)}, [ac]
    )
    assert not shannon.is_certificate(terms, {ab: one, ab_c: -one}, {ac_b: -one}, [ac])


def test_variables_that_cannot_matter_are_set_aside():
    noise = [Statement.of([x], [y], ["a"]) for x, y in combinations(names_for(25), 2)]
    premises = premises_of(letters("ab| ab|c cd|a cd|b") + noise)
    assert decide(premises, *letters("cd|")).method == "four-variable rules"


def test_pruning_keeps_an_equivalent_set_of_ordinary_statements(published):
    rng, dropped = random.Random(0), 0
    for _ in range(15):
        statements = rng.sample(FOUR, rng.randint(4, 12))
        redundant, undecided = find_redundant(premises_of(statements, "abcd"), Deadline())

        def models(chosen):
            return published[:, [FOUR.index(one) for one in chosen]].all(axis=1).sum()

        kept = [one for one, mark in zip(statements, redundant, strict=True) if not mark]
        assert (models(kept), undecided) == (models(statements), 0)
        assert all(models(set(kept) - {one}) > models(kept) for one in kept)
        dropped += redundant.sum()
    assert dropped


@pytest.mark.parametrize("stable", [False, True])
def test_pruning_keeps_and_counts_what_it_has_no_time_for(store, stable):
    store.add("m", "a _||_ b, c", "a _||_ b", stable=stable)
    pruned = store.prune("m", timeout=1e-9)
    assert (pruned.redundant, pruned.undecided, "timeout=" in pruned.notes[0]) == (0, 2, True)
    assert store.prune("m").redundant == 1


@pytest.mark.parametrize("number", range(len(RULES)))
def test_each_rule_holds_with_sets_for_variables_and_more_given(number):
    rng = random.Random(number)
    sets = {x: [f"{x}{i}" for i in range(rng.randint(2, 4))] for x in "abcdk"}

    def with_sets(text):
        return [
            Statement.of(sets[one[0]], sets[one[1]], [v for x in one[3:] + "k" for v in sets[x]])
            for one in text.split()
        ]

    premises, conclusions = map(with_sets, RULES[number])
    names = [name for group in sets.values() for name in group]
    for conclusion in conclusions:
        verdict = decide(premises_of(premises, names), conclusion, explain=True)
        assert verdict.answer == "implied"
        check_evidence(verdict, premises, names)


@pytest.mark.parametrize("seed", range(4))
def test_what_a_dag_denies_never_follows_from_what_it_says(seed):
    drawn = families.dag_problem(random.Random(seed), 12, 60, 12)
    premises, questions = (list(map(statement_of, triples)) for triples in drawn)
    for place, question in enumerate(questions):
        verdict = decide(premises_of(premises, names_for(12)), question, explain=True)
        check_evidence(verdict, premises, names_for(12))
        assert place % 2 == 0 or verdict.answer != "implied"


def test_a_verdict_is_not_a_boolean(store):
    store.add("m", "a _||_ b")
    with pytest.raises(TypeError):
        bool(store.implies("m", "a _||_ b"))


def test_too_many_ordinary_statements_are_pruned_only_by_the_stable_ones(store, monkeypatch):
    monkeypatch.setattr("cistore.logic.pruning.MOST_ORDINARY", 1)
    store.add("m", "stable: a _||_ b", "a _||_ b | c", "c _||_ d, e", "c _||_ d")
    pruned = store.prune("m")
    assert (list(map(str, pruned.examples)), pruned.undecided) == (["a _||_ b | c"], 2)


def test_a_question_with_too_many_premises_gets_no_false_answer(monkeypatch):
    monkeypatch.setattr("cistore.logic.ordinary.problem.MOST_PREMISES", 2)
    verdict = decide(premises_of(letters("ab| ab|c cd|a cd|b")), *letters("cd|"))
    assert verdict.answer == "unknown"
