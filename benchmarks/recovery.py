"""How well networks and their CSIs are learned, beside bnlearn's better of `hc` and `pc.stable`."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import networks
import numpy as np
import samples
from measure import (
    CISTORE,
    DATASETS,
    Skipped,
    command,
    dataset,
    duration,
    header,
    in_r,
    network,
    on_all_cores,
    row,
)

from cistore.context.analysis import analyse
from cistore.data.counting.memory import Counts
from cistore.data.sampling import sample_network
from cistore.files import Source
from cistore.formats.table import read_file
from cistore.learning.network import learn
from cistore.model.statement import Statement

SEEDS = 10
COIN_RUNS = 100
MEASURED = ("linear", "curved", "mixed", "skewed")
BNLEARN = """
for (file in arguments) {
  data <- read.csv(file, stringsAsFactors = TRUE, check.names = FALSE, na.strings = "")
  data[] <- lapply(data, function(x) if (is.factor(x)) x else as.numeric(x))
  for (name in c("hc", "pc.stable")) {
    setTimeLimit(elapsed = 60, transient = TRUE)
    found <- tryCatch(arcs(cpdag(suppressWarnings(get(name)(data)))), error = function(e) NULL)
    setTimeLimit()
    if (!is.null(found)) cat(file, name, t(found), "\\n", sep = "\\t")
  }
}
"""

real = cache(dataset)


def published(name: str):
    return read_file(Source(network(name)))


def drawn(kind: str, rows: int, missing: float, seed: int):
    """The true DAG, and a sample."""
    if kind in MEASURED:
        dag, columns = networks.measurements(kind, seed, rows)
        data = samples.dataset_of(columns)
    else:
        truth = networks.chain() if kind == "chain" else published(kind)
        dag, data = truth.graph, sample_network(truth, rows, seed)
    return dag, networks.with_gaps(data, missing, seed) if missing else data


def with_coin(name: str, seed: int):
    data = real(name)
    if data.weights is not None:
        rows = np.repeat(np.arange(len(data)), data.weights.astype(int))
        data = replace(data.take(rows), weights=None, weight_name=None)
    coin = np.random.default_rng(seed).integers(2, size=len(data), dtype=np.int8)
    return replace(
        data, states={**data.states, "coin": ("H", "T")}, codes={**data.codes, "coin": coin}
    )


def both_learners(data, file: str):
    """The CPDAG that each of cistore, `hc` and `pc.stable` learns, where it can."""
    import pandas as pd

    found = {"cistore": networks.cpdag(learn(Counts(data)).whole_graph)}
    columns = {
        name: data.values.get(name, [f"s{code}" if code >= 0 else None for code in codes.tolist()])
        for name, codes in data.codes.items()
    }
    pd.DataFrame(columns).to_csv(file, index=False)
    run = in_r(BNLEARN, file)
    Path(file).unlink()
    for line in run.result.splitlines() if run else ():
        _, method, *ends = line.rstrip("\t").split("\t")
        found[method] = set(zip(ends[::2], ends[1::2], strict=True))
    return found


def scored(kind: str, rows: int, missing: float, seed: int):
    dag, data = drawn(kind, rows, missing, seed)
    true, edges = networks.cpdag(dag), networks.skeleton(dag.edges)
    return {
        method: (
            networks.f1(edges, networks.skeleton(found)),
            len(edges ^ networks.skeleton(found)),
            networks.distance(true, found),
        )
        for method, found in both_learners(data, f"{kind}-{seed}.csv").items()
    }


def recovery():
    """Means of ten seeds. In brackets is bnlearn's, by its better method for each figure."""
    settings = [
        *((name, 20_000, 0) for name in ("alarm", "insurance", "child")),
        ("alarm", 20_000, 0.1),
        ("chain", 2_000, 0.2),
        *((kind, rows, 0) for kind in MEASURED for rows in (5_000, 50_000)),
    ]
    network("alarm")
    header("Network", "Rows", "Missing", "Skeleton F1", "Wrong edges", "CPDAG distance")
    for kind, rows, missing in settings:
        runs = on_all_cores(scored, [(kind, rows, missing, seed) for seed in range(SEEDS)])
        methods = {
            m: np.mean([run[m] for run in runs], axis=0)
            for m in runs[0]
            if all(m in run for run in runs)
        }
        ours, cells = methods.pop("cistore"), []
        for place, (best, digits) in enumerate(((max, 3), (min, 1), (min, 1))):
            theirs = (
                f"{best(one[place] for one in methods.values()):.{digits}f}" if methods else "none"
            )
            cells.append(f"{ours[place]:.{digits}f} ({theirs})")
        row(kind, f"{rows:,}", f"{missing:.0%}" if missing else "", *cells)


def coin_gets_an_arc(name: str, seed: int):
    found = both_learners(with_coin(name, seed), f"{name}-{seed}.csv")
    return {method: any("coin" in arc for arc in arcs) for method, arcs in found.items()}


def coins():
    """A fair coin is added to each real data set in turn."""
    names = sorted(path.name.partition(".")[0] for path in DATASETS.glob("*"))
    if not names:
        raise Skipped("CISTORE_DATASETS has no data sets")
    runs = on_all_cores(coin_gets_an_arc, [(names[i % len(names)], i) for i in range(COIN_RUNS)])
    header("Learner", "Runs that finished", "The coin got an arc")
    for method in ("cistore", "hc", "pc.stable"):
        finished = [run[method] for run in runs if method in run]
        row(method, len(finished), sum(finished))


def csis_of(model) -> set[Statement]:
    found = set()
    for cpt in model.cpts.values():
        for parent, fixed, configuration in analyse(cpt).vacancies:
            places = zip(cpt.parents, np.unravel_index(configuration, cpt.shape), strict=True)
            context = {p: model.states[p][k] for i, (p, k) in enumerate(places) if fixed >> i & 1}
            given = set(cpt.parents) - context.keys() - {cpt.parents[parent]}
            found.add(
                Statement.of([cpt.variable], [cpt.parents[parent]], given, context=context.items())
            )
    return found


def planted_counts(seed: int, rows: int = 20_000):
    """How many CSIs were planted, learned, both, and learned and true."""
    truth = networks.with_planted_csis(seed)
    planted, found = csis_of(truth), csis_of(learn(Counts(sample_network(truth, rows, seed))))
    return (
        len(planted),
        len(found),
        len(found & planted),
        sum(networks.holds(truth, one) for one in found),
    )


def planted():
    """200 networks of 12 variables, and 20,000 rows of each. bnlearn does not look for CSIs."""
    true, found, same, holding = np.sum(
        on_all_cores(planted_counts, [(s,) for s in range(200)]), axis=0
    )
    header("Planted", "Learned", "Recall", "Precision: planted", "Precision: true")
    row(true, found, *(f"{share:.3f}" for share in (same / true, same / found, holding / found)))


def wide():
    """The whole `analyze` of 500 columns by 2,000 rows."""
    import pandas as pd

    header("Columns", "Time", "Peak MB", "Skeleton F1")
    for kind in ("discrete", "mixed", "linear"):
        dag, columns = networks.measurements(kind, 0, 2_000, size=500)
        if kind == "discrete":
            truth = networks.with_planted_csis(0, size=500)
            dag, columns = truth.graph, sample_network(truth, 2_000, 0).codes
        frame = pd.DataFrame(columns)
        words = {
            name: frame[name].map("abc".__getitem__)
            for name in frame
            if frame[name].dtype.kind != "f"
        }
        pd.DataFrame({name: words.get(name, frame[name]) for name in frame}).to_csv(
            "wide.csv", index=False
        )
        run = command(CISTORE, "analyze", "wide.csv", "--replace")
        arcs = command(CISTORE, "sql", "SELECT parent, child FROM arcs", "--format", "csv").result
        found = networks.skeleton(line.split(",") for line in arcs.split()[1:])
        score = networks.f1(networks.skeleton(dag.edges), found)
        row(kind, duration(run.seconds), f"{run.megabytes:,.0f}", f"{score:.3f}")
