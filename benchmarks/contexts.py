"""Reasoning with contexts: against an exact oracle, on a long chain, and on published networks."""

import random
import statistics
from collections import Counter
from pathlib import Path

from context_cases import load_both, question, require_right, switched_chain, tree_network
from measure import NETWORKS, Skipped, duration, header, on_all_cores, row, timed

import cistore
from cistore.logic.graphs.separation import find_open_path
from cistore.model.statement import Statement


def _of_one_network(seed: int):
    rng, folder = random.Random(seed), Path(str(seed))
    folder.mkdir()
    network = tree_network(rng, rng.randint(5, 8))
    asked = [str(question(rng, network.sizes)) for _ in range(100)]
    counts = Counter()
    with cistore.open() as store:
        load_both(store, network, folder)
        for name in ("tables", "typed"):
            for verdict in store.implies(name, asked, explain=True):
                require_right(verdict, network)
                counts[name, verdict.answer, verdict.method] += 1
                counts[name, "distributions checked", ""] += bool(verdict.counterexample)
    return counts


def trees():
    """100 questions to each of 200 networks of 5 to 8 variables, as tables and as typed CSIs. An
    answer that is not the oracle's stops the run."""
    counts = sum(on_all_cores(_of_one_network, [(seed,) for seed in range(200)]), Counter())
    header("Answer", "Method", "Tables", "Typed")
    for key in sorted({key[1:] for key in counts}):
        row(*key, *(f"{counts[name, *key]:,}" for name in ("tables", "typed")))


def switches():
    """The ends of a chain of 60 switched links, in a store that has answered nothing yet."""
    header("Given", "Answer", "Time")
    for holds in (True, False):
        Path("chain.csv").write_text(switched_chain(60, holds))
        for given in ([f"s{i}" for i in range(1, 61)], []):
            with cistore.open() as store:
                store.load("chain.csv")
                asked = str(Statement.of(["x0"], ["x60"], given))
                verdict, seconds = timed(store.implies, "chain", asked)
            row("all switches" if given else "nothing", verdict.answer, duration(seconds))


def nearby_questions(graph, count: int):
    """Two variables up to four arcs apart, given up to five that lie around them."""
    rng = random.Random(0)

    def wander(node, steps):
        for _ in range(steps):
            node = rng.choice(graph.parents[node] + graph.children[node] or [node])
        return node

    while count:
        x = rng.choice(graph.nodes)
        y = wander(x, rng.randint(2, 4)) if rng.random() < 0.7 else rng.choice(graph.nodes)
        around = {wander(rng.choice([x, y]), rng.randint(1, 2)) for _ in range(rng.randint(0, 5))}
        if x != y:
            count -= 1
            yield Statement.of([x], [y], around - {x, y})


def published():
    """2,000 questions to each published network, against the same to its graph alone. Both are
    timed on a second set of questions, after a first."""
    if not (files := sorted(NETWORKS.glob("*.bif.gz"))):
        raise Skipped("there are no networks in CISTORE_NETWORKS")
    header("Network", "Separated", "More implied", "Unknown", "A question", "Graph alone", "Ratio")
    ratios = []
    for file in files:
        with cistore.open() as store:
            store.load(file, "network")
            store.export("network", "graph.dagitty", replace=True)
            store.load("graph.dagitty", "graph")
            graph = store.show("graph").graph
            asked = list(nearby_questions(graph, 4_000))
            times = []
            for name in ("graph", "network"):
                store.implies(name, [*map(str, asked[2_000:])])
                verdicts, seconds = timed(store.implies, name, [*map(str, asked[:2_000])])
                times.append(seconds / len(verdicts))
        answers = Counter(verdict.answer for verdict in verdicts)
        separated = sum(find_open_path(graph, own) is None for own in asked[:2_000])
        ratios.append(times[1] / times[0])
        counts = separated, answers["implied"] - separated, answers["unknown"]
        row(file.name.split(".")[0], *counts, *map(duration, times[::-1]), f"{ratios[-1]:.2f}")
    print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.2f}.")
