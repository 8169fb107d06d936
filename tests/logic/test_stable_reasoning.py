import random

import families
import numpy as np
import paper_method
import pytest
from oracles import holds, lattice, lattice_of_all, names_for, premises_of, statement_of, subsets
from pysat.solvers import Glucose4

from cistore import InputError
from cistore.logic.reasoner import decide
from cistore.logic.stable import cover_index, irredundant
from cistore.logic.stable.cover_index import CoverIndex
from cistore.logic.stable.sat import CoverSolver
from cistore.model.table import Sets, StatementTable
from cistore.progress import Deadline


def random_statements(rng, size, count):
    family = rng.choice([families.dense, families.sparse, families.elementary])
    return list(dict.fromkeys(statement_of(family(rng, size), True) for _ in range(count)))


@pytest.mark.parametrize("seed", range(8))
def test_sat_the_views_and_brute_force_agree(store, seed):
    rng, names = random.Random(seed), names_for(5)
    premises = random_statements(rng, 5, rng.randint(3, 20))
    store.add("m", families.declaration(5), premises)
    covered = lattice_of_all(premises, names)
    in_sql = store.sql("SELECT statement, member FROM lattice_members")
    assert sorted((r["statement"], r["member"]) for r in in_sql) == sorted(
        (str(one.as_ordinary()), sorted(members))
        for one in premises
        for members in lattice(one, names)
    )
    for members in rng.sample(list(subsets(names)), 4):
        found = store.sql(f"FROM statements_covering('m', {sorted(members)})")
        expected = {str(one.as_ordinary()) for one in premises if members in lattice(one, names)}
        assert {row["statement"] for row in found} == expected
    for verdict in store.implies("m", random_statements(rng, 5, 30)):
        assert (verdict.answer == "implied") == (lattice(verdict.statement, names) <= covered)


@pytest.mark.parametrize("scan_members", [False, True])
def test_evidence_is_a_minimal_support_or_a_true_counterexample(monkeypatch, scan_members):
    if scan_members:
        monkeypatch.setattr(cover_index, "_MOST_INDEX_BITS", -1)
    rng, answers = random.Random(1), set()
    for _ in range(60):
        names = names_for(rng.randint(3, 8))
        statements = random_statements(rng, len(names), rng.randint(1, 40))
        premises = premises_of(statements, names)
        for question in random_statements(rng, len(names), 3):
            verdict, wanted = decide(premises, question, explain=True), lattice(question, names)
            answers.add(verdict.answer)
            if verdict.answer == "implied":
                support = set(verdict.support)
                assert support <= set(statements)
                assert wanted <= lattice_of_all(support, names)
                assert not any(wanted <= lattice_of_all(support - {s}, names) for s in support)
            else:
                assert not holds(verdict.counterexample, question.as_ordinary())
                assert all(holds(verdict.counterexample, one) for one in statements[:8])
    assert answers == {"implied", "not implied"}


@pytest.mark.parametrize("steps", [None, 2, 60], ids=["by SAT", "giving up", "directly"])
@pytest.mark.parametrize("seed", range(30))
def test_pruning_gives_the_result_of_figure_9(monkeypatch, seed, steps):
    monkeypatch.setattr("cistore.logic.stable.short_statements.suits", lambda _: steps is not None)
    monkeypatch.setattr("cistore.logic.stable.small_witnesses._MOST_SEARCH_STEPS", steps)
    monkeypatch.setattr(irredundant, "_DROPS_BEFORE_LISTING", 4)
    monkeypatch.setattr(irredundant, "_SELECTORS_A_SOLVER", 3)
    rng = random.Random(seed)
    names = names_for(rng.randint(4, 7))
    statements = random_statements(rng, len(names), rng.choice([10, 40, 300]))
    table = StatementTable.of(statements, names)
    kept = {statements[row] for row in irredundant.irredundant(table, Deadline())[0].nonzero()[0]}

    lattices = {one: lattice(one, names) for one in statements}
    expected = set(statements)
    for row in irredundant.strongest_first(table)[::-1]:
        others = expected - {statements[row]}
        if lattices[statements[row]] <= set().union(*map(lattices.get, others)):
            expected = others
    assert kept == expected
    assert lattice_of_all(kept, names) == lattice_of_all(statements, names)
    assert not any(lattices[one] <= lattice_of_all(kept - {one}, names) for one in kept)


def test_pruning_does_not_depend_on_the_order_of_the_statements(store):
    rng = random.Random(3)
    statements = [statement_of(families.elementary(rng, 6), True) for _ in range(120)]
    kept = []
    for name in "ab":
        store.add(name, rng.sample(statements, len(statements)))
        assert store.prune(name).redundant > 0
        sql = f"SELECT statement FROM statements WHERE structure = '{name}' AND NOT redundant"
        kept.append({row["statement"] for row in store.sql(sql)})
    assert kept[0] == kept[1]


def test_pruning_prefers_the_stronger_statement(store):
    store.add("m", "a _||_ b", "a _||_ c", "a _||_ b, c", stable=True)
    store.prune("m")
    assert [one.statement for one in store.show("m").statements] == ["a _||_ b, c"]


def test_only_stable_statements_make_a_stable_one_redundant(store):
    store.add("m", "stable: a _||_ b | c", "a _||_ b, d | c", "a _||_ b | c, d")
    assert [str(one) for one in store.prune("m").examples] == ["a _||_ b | c, d"]


def test_marks_come_and_go(store):
    def marked():
        return store.list()[0].redundant, store.list()[0].statements

    store.add("m", "a _||_ b", "a _||_ b | c", "c _||_ d", stable=True)
    assert (store.prune("m", dry_run=True).redundant, marked()) == (1, (0, 3))
    store.prune("m")
    assert marked() == (1, 3)
    store.prune("m", undo=True)
    assert marked() == (0, 3)
    store.prune("m")
    store.remove("m", "c _||_ d")
    assert marked() == (0, 2)
    store.prune("m", purge=True)
    assert marked() == (0, 1)


def test_a_saturated_statement_is_stable_only_until_a_variable_is_added(store):
    store.add("m", "a _||_ b | c")
    assert store.implies("m", "stable: a _||_ b | c").answer == "implied"
    assert store.add("m", "c _||_ d").new_variables == ("d",)
    assert store.implies("m", "stable: a _||_ b | c").answer == "not implied"


def test_a_hard_question_ends_as_unknown_when_the_time_is_up():
    formula = families.random_3sat(random.Random(0), 600, 2556)
    premises, question = families.reduction(formula, 600, compact=True)
    hard = premises_of([statement_of(one, stable=True) for one in premises])
    verdict = decide(hard, statement_of(question), timeout=0.2)
    assert (verdict.answer, verdict.method) == ("unknown", "timeout")


def test_a_large_lattice_is_an_error_that_spares_small_structures(store):
    store.add("large", families.declaration(40), "v0 _||_ v1")
    store.add("small", "a _||_ b | c")
    with pytest.raises(InputError, match="statements_covering"):
        store.sql("SELECT count(*) FROM lattice_members")
    for sql in (
        "SELECT member FROM lattice_members WHERE structure = 'small'",
        "SELECT member FROM lattice_members JOIN statements AS s USING (structure, statement) "
        "WHERE s.structure = 'small'",
    ):
        assert store.sql(sql) == [{"member": ["c"]}]
    assert len(store.sql("FROM statements_covering('large', ['v7', 'v39'])")) == 1


def test_a_misspelt_name_in_statements_covering_is_an_error(store):
    store.add("m", "a _||_ b | c")
    with pytest.raises(InputError, match="names of its variables"):
        store.sql("FROM statements_covering('m', ['C'])")


@pytest.mark.parametrize("seed", range(6))
def test_hard_questions_agree_with_a_sat_solver(seed):
    formula = families.random_3sat(random.Random(seed), 120, 511)
    premises, question = families.reduction(formula, 120, compact=True)
    hard = premises_of([statement_of(one, stable=True) for one in premises])
    with Glucose4(bootstrap_with=formula) as solver:
        expected = "not implied" if solver.solve() else "implied"
    assert decide(hard, statement_of(question), explain=expected != "implied").answer == expected


@pytest.mark.parametrize(("family", "size", "count"), [("sparse", 30, 60), ("dense", 24, 40)])
def test_the_shortcuts_for_many_premises_agree_with_the_papers_method(
    monkeypatch, family, size, count
):
    monkeypatch.setattr("cistore.logic.stable.sat._MANY_PREMISES", 1)
    rng, answers = random.Random(0), []
    for scale in (1, 3, 10):
        listed = [getattr(families, family)(rng, size) for _ in range(scale * count)]
        parts = (Sets.of(part) for part in zip(*listed, strict=True))
        table = StatementTable(tuple(map(str, range(size))), *parts, np.ones(len(listed), bool))
        solver, theirs = CoverSolver(CoverIndex(table)), paper_method.Solver(listed, size)
        for _ in range(150):
            weaker = families.weakened(rng, rng.choice(listed), size)
            for question in (getattr(families, family)(rng, size), weaker):
                outside = solver.find_uncovered(question, Deadline())
                answers.append(outside is None)
                assert answers[-1] == theirs.implies(question)
                assert outside is None or not solver.covers(outside)
    assert 0.5 <= np.mean(answers) < 0.9
