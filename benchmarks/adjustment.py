"""Adjustment sets beside dagitty's."""

import random
import re
from pathlib import Path

import families
from measure import NETWORKS, Skipped, in_r

import cistore
from cistore.formats.dot import write_dagitty
from cistore.formats.files import Source
from cistore.formats.table import read_file

GRAPHS = 200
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
