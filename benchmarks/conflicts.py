"""Conflicts and their repair, and reasoning on large graphs."""

import random
from functools import cache
from itertools import pairwise
from pathlib import Path

import families
import numpy as np
from measure import CISTORE, NETWORKS, Skipped, command, duration, header, on_all_cores, row, timed

import cistore
from cistore.logic.claims import Claims, Holder
from cistore.logic.conflicts import find_conflicts
from cistore.model.statement import Claim, Statement

SETS = 10_000
# The ranges of the weights of right and of flipped results, in hundredths.
WEIGHTS = {
    "equal": ((100, 100), (100, 100)),
    "by evidence": ((10, 90), (1, 30)),
    "at random": ((1, 90), (1, 90)),
}
# In the order of the published list.
FOUR = [
    Statement.of(a, b, given)
    for a, b, c, d in ("abcd", "acbd", "adbc", "bcad", "bdac", "cdab")
    for given in ("", c, d, c + d)
]


@cache
def structures(path: Path):
    return np.array([[sign == "0" for sign in line] for line in path.read_text().split()])


def check_against(path: Path, seed: int) -> str:
    """The cheapest repair leaves what one of the published structures satisfies."""
    rng, holds = random.Random(seed), structures(path)
    drawn = {(rng.randrange(24), rng.random() < 0.4) for _ in range(rng.randint(2, 20))}
    broken = {FOUR[n].negated() if no else FOUR[n]: holds[:, n] == no for n, no in sorted(drawn)}
    claims = [Claim(one, rng.randint(1, 5)) for one in broken]
    least = sum(claim.weight * broken[claim.statement] for claim in claims).min()
    found = find_conflicts(Claims([Holder(claims, "abcd")]), positive=False, timeout=60)
    assert (found.cost, found.optimal) == (least, True)
    assert found.answer == ("conflict" if least else "consistent")

    def can_hold(statements) -> bool:
        return not sum((broken[one] for one in statements), np.zeros(len(holds))).all()

    assert can_hold(broken.keys() - set(found.repair))
    for conflict in map(set, found.conflicts):
        assert not can_hold(conflict)
        assert all(can_hold(conflict - {one}) for one in conflict)
    return found.answer


def four_variables():
    """Answers, costs and the minimality of conflicts, against the 18,478 structures."""
    path = NETWORKS.parent / "expected/four-variable-models.txt"
    if not path.exists():
        raise Skipped(f"{path} is not there")
    answers = on_all_cores(check_against, [(path, seed) for seed in range(SETS)])
    print(f"All {SETS:,} sets agree. {answers.count('conflict'):,} are in conflict.")


def noisy_results(seed: int, size: int, count: int, weights: str = "by evidence"):
    """Weighted statements of a random DAG, of which 5% are flipped, and the weight of those."""
    rng, lines, flipped = random.Random(seed), {}, 0.0
    holds = families.separation(families.random_dag(rng, size))
    while len(lines) < count:
        x, y, *given = rng.sample(range(size), rng.randint(2, 5))
        triple = [min(x, y)], [max(x, y)], sorted(given)
        if (text := families.text(triple)) not in lines:
            is_flipped = rng.random() < 0.05
            weight = rng.randint(*WEIGHTS[weights][is_flipped]) / 100
            lines[text] = f"{'' if holds(triple) != is_flipped else 'not: '}{text} @ {weight}"
            flipped += weight * is_flipped
    return list(lines.values()), round(flipped, 2)


def repaired(seed: int, weights: str):
    Path(f"{seed}.ci").write_text("\n".join(noisy_results(seed, 10, 600, weights)[0]))
    with cistore.open() as store:
        store.load(f"{seed}.ci", "m")
        found, seconds = timed(store.conflicts, "m")
    return seconds, found.optimal, len(found.undecided)


def repair():
    """600 test results over 10 variables, with 5% flipped. Each row is ten such sets."""
    header("Weights", "Median time", "Longest", "Proved optimal", "Dependences undecided, mean")
    for weights in WEIGHTS:
        seconds, optimal, undecided = np.array([repaired(seed, weights) for seed in range(10)]).T
        times = map(duration, (np.median(seconds), seconds.max()))
        row(weights, *times, int(optimal.sum()), f"{undecided.mean():.1f}")


def long_chains():
    """Whole commands on DAGs that are one chain."""
    header("Work", "Time", "Peak MB")

    def show(work: str, *arguments: str) -> str:
        run = command(CISTORE, *arguments)
        row(work, duration(run.seconds), f"{run.megabytes:,.0f}")
        return run.result

    for size in (10_000, 5_000):
        arcs = (f"v{a} -> v{b}" for a, b in pairwise(range(size)))
        Path(f"c{size}.dagitty").write_text("dag {\n" + "\n".join(arcs) + "\n}")
    show("`load` 10,000 nodes", "load", "c10000.dagitty")
    for name in ("one", "other"):
        command(CISTORE, "load", "c5000.dagitty", "--name", name)
    show("`compare` two copies of 5,000", "compare", "one", "other")
    command(CISTORE, "add", "one", "v10 _||_ v20")
    for question, answer in (("v0 _||_ v4999", "implied"), ("v30 _||_ v4999", "not implied")):
        work = f"`implies` with a statement added: {answer}"
        assert show(work, "implies", "one", question).startswith(answer)
