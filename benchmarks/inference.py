"""Inference beside pyAgrum, and what CSI saves."""

import os
import random
import shlex
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from measure import NETWORKS, Skipped, duration, header, isolated, network, row, timed

import cistore
from cistore.data.sampling import sample_network
from cistore.errors import LimitError
from cistore.files import Source
from cistore.formats.table import read_file
from cistore.inference.calculator import Calculator
from cistore.inference.compiled import CompiledNetwork, Evidence

LARGER = (
    *("alarm", "barley", "diabetes", "hepar2", "insurance"),
    *("link", "munin", "pathfinder", "win95pts"),
)
FINDINGS = 5
# How many questions of each kind are timed, after one that is not, and the target.
WORK = {"One target": (100, 1.5), "All marginals": (5, 3), "1,000 cases": (2, 20)}
CASES = 1_000
# pyAgrum answers cases one by one, so where that is slow its time is scaled up from this long.
PATIENCE = 5


def questions(model, count: int, cases: int = 1):
    """A target, and columns of five other variables, from sampled rows."""
    rng, rows = random.Random(0), sample_network(model, cases + count, 0).codes
    for n in range(count):
        target, *seen = rng.sample(list(model.states), 1 + FINDINGS)
        yield target, {v: [model.states[v][k] for k in rows[v][n : n + cases]] for v in seen}


def run(ask, name: str, work: str):
    """`ask` gives the first row of each answer, and what share of the work it did."""
    model, count = read_file(Source(network(name))), WORK[work][0]
    asked = list(questions(model, count + 1, CASES if "cases" in work else 1))
    ask = ask(name, model, work)
    ask(*asked[0])
    runs = [ask(*question) for question in asked[1:]]
    return [answer for answer, _ in runs], sum(seconds for _, seconds in runs) / count


def in_store(name: str, model, work: str):
    import pandas as pd

    store = cistore.open(f"{name}.duckdb")
    store.load(network(name))
    # A store that has only just changed is looked at again for each question.
    time.sleep(0.1)

    def ask(target, columns):
        given = {v: states[0] for v, states in columns.items()}
        if work == "One target":
            found, seconds = timed(store.infer, name, target, given=given)
            return [one.probability for one in found.rows], seconds
        if work == "All marginals":
            found, seconds = timed(store.infer, name, given=given, each=True)
            return [p for own in found.marginals.values() for p in own.values()], seconds
        found, seconds = timed(store.infer, name, target, cases=pd.DataFrame(columns))
        return found.probabilities[:5].ravel(), seconds

    return ask


def in_pyagrum(name: str, model, work: str):
    import pyagrum

    # Its own reader keeps single precision, so the tables are copied in.
    net = pyagrum.BayesNet()
    for variable, states in model.states.items():
        net.add(pyagrum.LabelizedVariable(variable, "", list(states)))
    for variable, cpt in model.cpts.items():
        for parent in reversed(cpt.parents):
            net.addArc(parent, variable)
        net.cpt(variable).fillWith((cpt.rows / cpt.rows.sum(axis=1)[:, None]).ravel().tolist())
    engine = pyagrum.LazyPropagation(net)
    engine.setNumberOfThreads(1)

    def ask(target, columns):
        cases = [
            dict(zip(columns, one, strict=True)) for one in zip(*columns.values(), strict=True)
        ]
        targets = [v for v in model.states if v not in columns] if "All" in work else [target]
        found, start = [], time.perf_counter()
        if work == "All marginals" and name == "link":
            # One junction tree for all of link takes minutes, and one for each target is faster.
            engine.setTargets(set(targets[:1]))
            engine.setEvidence(cases[0])
            for one in targets:
                engine.setTargets({one})
                found.append(engine.posterior(one).tolist())
            return np.concatenate(found), time.perf_counter() - start
        if "All" not in work:
            engine.setTargets({target})
        engine.setEvidence(cases[0])
        for done, case in enumerate(cases, 1):
            if done > 1:
                engine.updateEvidence(case)
            engine.makeInference()
            found += [engine.posterior(one).tolist() for one in targets]
            if (seconds := time.perf_counter() - start) > PATIENCE and done >= 5:
                break
        return np.concatenate(found[: 5 * len(targets)]), seconds * len(cases) / done

    return ask


def inference():
    """Milliseconds in cistore and in pyAgrum, each on one thread, given five sampled findings."""
    if not find_spec("pyagrum"):
        raise Skipped('pyAgrum is not installed: pip install ".[peers]"')
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    header("Network", *WORK)
    ratios = {work: [] for work in WORK}
    for name in LARGER:
        cells = []
        for work in WORK:
            ours, theirs = (isolated(run, side, name, work) for side in (in_store, in_pyagrum))
            for one, other in zip(ours.result, theirs.result, strict=True):
                np.testing.assert_allclose(one, other, atol=1e-9)
            ratios[work].append(theirs.seconds / ours.seconds)
            cells.append(", ".join(_milliseconds(side.seconds) for side in (ours, theirs)))
        row(name, *cells)
    means = (f"{geometric_mean(ratios[work]):.3g} (target {WORK[work][1]})" for work in WORK)
    row("Times faster, geometric mean", *means)


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.0f}" if seconds >= 0.1 else f"{seconds * 1000:.3g}"


def csi_savings():
    """One target, with arcs deleted by their contexts and without. Half the variables are seen."""
    header("Network", "With CSI", "Without", "Times faster")
    problems = []
    for name in LARGER:
        model, rng = read_file(Source(network(name))), random.Random(0)
        rows, size = sample_network(model, 20, 0).codes, len(model.states)
        drawn = [rng.sample(list(model.states), size // 2) for _ in range(20)]
        own = [(v[0], {u: int(rows[u][n]) for u in v[1:]}) for n, v in enumerate(drawn)]
        problems.append((name, model, own))
    faults = NETWORKS.parent / "faults"
    for path, words in ((faults / "switch60.bif.gz", "switch60"), (network("link"), "link-leaves")):
        if (faults / f"{words}.args").exists():
            model = read_file(Source(path))
            target, *rest = shlex.split(Path(faults / f"{words}.args").read_text())
            pairs = (text.split("=") for text in rest[1::2])
            problems.append(
                (words, model, [(target, {v: model.states[v].index(s) for v, s in pairs})])
            )
    for name, model, asked in problems:
        times = [
            _mean_time(Calculator(CompiledNetwork(model, flag)), asked) for flag in (True, False)
        ]
        shown = [duration(seconds) if seconds else "refused" for seconds in times]
        row(name, *shown, f"{times[1] / times[0]:.2f}" if all(times) else "")


def _mean_time(engine: Calculator, asked) -> float | None:
    number = engine.compiled.number
    jobs = [((number[v],), Evidence({number[u]: k for u, k in seen.items()})) for v, seen in asked]
    try:
        engine.joint(*jobs[0])
        engine.compiled.sliced.cache_clear()
        return timed(lambda: [engine.joint(*job) for job in jobs])[1] / len(jobs)
    except LimitError:
        return None
