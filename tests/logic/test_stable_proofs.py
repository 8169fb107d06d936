"""Each step of a proof from stable premises, against the lattices listed in full."""

import random

from oracles import lattice, lattice_of_all, premises_of

from cistore.logic.reasoner import decide
from cistore.model.statement import Statement

NAMES = "abcde"


def random_statement(rng):
    a, b, *others = rng.sample(NAMES, len(NAMES))
    parts = [[a], [b], [], [], []]
    for name in others:
        rng.choice(parts).append(name)
    return Statement.of(*parts[:3], stable=True)


def test_every_step_follows_from_earlier_lines_and_the_last_is_the_question():
    rng, rules = random.Random(0), set()
    for _ in range(1_500):
        premises = list(dict.fromkeys(random_statement(rng) for _ in range(rng.randint(3, 12))))
        question = random_statement(rng)
        verdict = decide(premises_of(premises, NAMES), question, explain=True)
        if verdict.answer != "implied":
            continue
        lines = list(verdict.support)
        for step in verdict.steps:
            assert set(step.premises) <= set(lines)
            assert lattice(step.conclusion, NAMES) <= lattice_of_all(step.premises, NAMES)
            lines.append(step.conclusion)
            rules.add(step.rule)
        assert lines[-1] == question
    assert len(rules) == 3


def test_a_conflict_of_stable_statements_has_steps(cli):
    cli("add", "m", "stable: a _||_ b | x", "stable: a _||_ b | y", "stable: x _||_ y")
    cli("add", "m", "not: a _||_ b")
    assert "4. a _||_ b              strong contraction, from 1, 2, 3" in cli("conflicts", "m").out
