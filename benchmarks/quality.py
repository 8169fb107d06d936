"""How often questions are settled, how well networks are recovered, and what CSI saves."""

import random
import statistics
from itertools import combinations

import families
from measure import NETWORKS, duration, header, network, row, timed

import cistore
from cistore.data.sampling import sample_network
from cistore.formats.files import Source
from cistore.formats.table import read_file
from cistore.inference.elimination import Query
from cistore.learning.network import learn_network

PROBLEMS = 100
QUESTIONS = 10
SEEDS = 10
QUERIES = 20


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


def edge_sets(graph):
    skeleton = set(map(frozenset, graph.edges))
    married = (pair for parents in graph.parents.values() for pair in combinations(parents, 2))
    return skeleton, skeleton | set(map(frozenset, married))


def recovery():
    """F1 of the network learned from 20,000 rows: the mean and the worst of ten seeds."""
    header("Network", "Skeleton", "Moral graph")
    for name in ("alarm", "insurance", "child"):
        truth, scores = read_file(Source(network(name))), []
        for seed in range(SEEDS):
            learned, _ = learn_network(sample_network(truth, 20_000, seed))
            pairs = zip(edge_sets(truth.graph), edge_sets(learned.graph), strict=True)
            scores.append([2 * len(a & b) / (len(a) + len(b)) for a, b in pairs])
        columns = zip(*scores, strict=True)
        row(name, *(f"{statistics.mean(column):.3f}, {min(column):.3f}" for column in columns))


def inference():
    """Twenty posteriors in each network, each given up to five variables of a sampled row."""
    network("alarm")
    header("Network", "Operations without CSI", "Saved", "Time without", "Time with")
    for path in sorted(NETWORKS.glob("*.bif.gz")):
        model, rng = read_file(Source(path)), random.Random(0)
        rows = sample_network(model, QUERIES, 0)
        operations, seconds = [0, 0], [0.0, 0.0]
        for i in range(QUERIES):
            target, *seen = rng.sample(list(model.states), min(6, len(model.states) // 2))
            query = Query(model, [target], {v: model.states[v][rows.codes[v][i]] for v in seen})
            runs = [timed(query.run, use_csi=use_csi) for use_csi in (False, True)]
            assert abs(runs[0][0][0] - runs[1][0][0]).max() < 1e-9
            for mode, ((_, counted), spent) in enumerate(runs):
                operations[mode] += sum(counted)
                seconds[mode] += spent
        saved = 1 - operations[1] / operations[0]
        shown = f"{saved:.1%}" if saved else "nothing"
        row(path.name.partition(".")[0], f"{operations[0]:,}", shown, *map(duration, seconds))
