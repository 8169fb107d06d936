"""Adjustment sets beside dagitty's."""

import random
import re
from collections import Counter
from itertools import combinations
from pathlib import Path

import causal_cases
import families
from measure import NETWORKS, Skipped, in_r

import cistore
from cistore.files import Source
from cistore.formats.graphs.dot import write_dagitty
from cistore.formats.table import read_file

GRAPHS, CASES = 200, 1_200
REFUSED_BY_DAGITTY = """
for (line in strsplit(readLines(arguments[1]), "\\t")) {
  graph <- dagitty::dagitty(paste(readLines(line[1], warn = FALSE), collapse = "\\n"))
  set <- if (length(line) > 1) strsplit(line[2], ",")[[1]] else character()
  if (!dagitty::isAdjustmentSet(graph, set)) cat(line, "\\n")
}
"""
DAGITTY = """
for (file in arguments) {
  sets <- dagitty::adjustmentSets(dagitty::dagitty(paste(readLines(file), collapse = "\\n")))
  cat(length(sets), sapply(sets, paste, collapse = ","), "\\n", sep = "\\t")
}
"""


def generated(seed: int) -> Path:
    """Up to 14 variables. Some have latent, selected or adjusted ones, or two exposures."""
    rng = random.Random(seed)
    dag = families.random_dag(rng, rng.randint(7, 14))
    x, y = sorted(rng.sample(dag.nodes[3:], 2), key=dag.nodes.index)
    others = rng.sample([v for v in dag.nodes if v not in (x, y)], 5)
    chances = (
        ("latent", 0.6),
        ("latent", 0.3),
        ("selected", 0.2),
        ("adjusted", 0.2),
        ("exposure", 0.2),
    )
    roles = {v: [role] for v, (role, p) in zip(others, chances, strict=True) if rng.random() < p}
    path = Path(f"g{seed}.dagitty")
    path.write_text(
        "".join(write_dagitty(dag.with_roles({**roles, x: ["exposure"], y: ["outcome"]})))
    )
    return path


def posed(path: Path):
    """A published graph with its own exposure and outcome, or else with ten pairs of them."""
    text = path.read_text()
    text = text[re.search(r"\bdag\s*\{", text).start() : text.rindex("}")]
    nodes, rng = read_file(Source(path)).measured, random.Random(0)
    marks = ['"{}" [exposure] "{}" [outcome]'.format(*rng.sample(nodes, 2)) for _ in range(10)]
    for number, mark in enumerate([""] if "exposure" in text else marks):
        (copy := Path(f"{number}-{path.name}")).write_text(f"{text}\n{mark}\n}}")
        yield copy


def adjustment():
    """The minimal sets of generated graphs and of published ones."""
    published = [
        *(NETWORKS.parent / "formats/dagitty").glob("*"),
        NETWORKS.parent / "faults/nhefs.dagitty",
    ]
    files = [
        *map(generated, range(GRAPHS)),
        *(one for f in published if f.exists() for one in posed(f)),
    ]
    if not (run := in_r(DAGITTY, *files)):
        raise Skipped("Rscript is not installed")
    differing, sets = [], 0
    with cistore.open() as store:
        for file, line in zip(files, run.result.splitlines(), strict=True):
            count, *texts = line.split("\t")
            theirs = sorted(sorted(filter(None, text.split(","))) for text in texts[: int(count)])
            store.load(file, "g", replace=True)
            sets += len(ours := sorted(map(sorted, store.audit("g").adjustment_sets)))
            if ours != theirs:
                differing.append(f"{file.name}: {ours} against {theirs}")
    print(f"{len(files)} graphs have {sets} sets. {len(differing)} differ.", *differing, sep="\n")


def certified_sets():
    """Each set that `audit` certifies, by its bias in exact arithmetic and by dagitty."""
    certified, biased, counts = [], [], Counter()
    with cistore.open() as store:
        for seed in range(CASES):
            case, file = causal_cases.generated(seed, size=6 + seed % 2), Path(f"c{seed}.dagitty")
            file.write_text(case.text)
            store.load(file, "g", replace=True)
            if not store.show("g").graph.directed:
                counts["with no direction, which are refused"] += 1
                continue
            models = [causal_cases.Distribution(case, model, seed) for model in case.models]
            sizes = range(len(case.covariates) + 1)
            for chosen in (one for k in sizes for one in combinations(case.covariates, k)):
                is_biased = any(model.is_biased(chosen) for model in models)
                if store.audit("g", adjust=chosen).obstacle:
                    counts["sets refused, " + ("biased" if is_biased else "no bias seen")] += 1
                else:
                    certified.append(f"{file}\t{','.join(chosen)}")
                    biased += certified[-1:] * is_biased
    print(f"{CASES} graphs. {len(certified)} sets are certified, and {len(biased)} are biased.")
    print(*biased, *(f"{count} {what}." for what, count in counts.items()), sep="\n")
    Path("sets.tsv").write_text("\n".join(certified) + "\n")
    if not (run := in_r(REFUSED_BY_DAGITTY, "sets.tsv")):
        raise Skipped("Rscript is not installed")
    print(f"dagitty refuses {len(run.result.splitlines())}.", run.result, sep="\n")
