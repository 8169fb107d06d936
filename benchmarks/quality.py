"""How often questions are settled."""

import random

import families
from measure import duration, header, on_all_cores, row, timed

import cistore

PROBLEMS = 100
QUESTIONS = 10


def ordinary():
    """Random elementary problems, with ordinary premises."""
    header("Variables", "Premises", "Implied", "Not implied", "Unknown", "Mean time")
    with cistore.open() as store:
        for size, count in [(5, 5), (5, 10), (5, 20), (6, 10), (6, 25), (6, 45)]:
            rng, answers, seconds = random.Random(count), [], 0.0
            for _ in range(PROBLEMS):
                drawn = {}
                while len(drawn) < count + QUESTIONS:
                    triple = families.elementary(rng, size)
                    drawn[frozenset(triple[0] + triple[1]), frozenset(triple[2])] = triple
                texts = [families.text(triple) for triple in drawn.values()]
                store.add("m", families.declaration(size), texts[:count])
                verdicts, spent = timed(store.implies, "m", texts[count:])
                answers += [verdict.answer for verdict in verdicts]
                seconds += spent
                store.drop("m")
            shares = (f"{answers.count(answer) / len(answers):.1%}" for answer in cistore.Answer)
            row(size, count, *shares, duration(seconds / len(answers)))
        chain = [(([k], range(1, k - 1), [k - 1])) for k in range(3, 31)]
        store.add("chain", map(families.text, chain))
        verdict, seconds = timed(store.implies, "chain", "v1 _||_ v30 | v15", explain=True)
    print(f"\nOn a chain of 30, `{verdict.statement}` is {verdict.answer} in {duration(seconds)}.")


def answers_in_dag_family(size: int, seed: int):
    premises, questions = families.dag_problem(random.Random(seed), size, 200, 2 * QUESTIONS)
    with cistore.open() as store:
        store.add("m", families.declaration(size), map(families.text, premises))
        verdicts, seconds = timed(store.implies, "m", list(map(families.text, questions)))
    return [verdict.answer for verdict in verdicts], seconds


def dag_family():
    """200 premises that hold in a random DAG. Each row is 2,000 questions, half of them true."""
    header("Variables", "Implied", "Not implied", "Unknown", "Mean time")
    for size in (12, 20):
        runs = on_all_cores(answers_in_dag_family, [(size, seed) for seed in range(PROBLEMS)])
        answers = [answer for own, _ in runs for answer in own]
        shares = (f"{answers.count(answer) / len(answers):.2%}" for answer in cistore.Answer)
        row(size, *shares, duration(sum(seconds for _, seconds in runs) / len(answers)))
