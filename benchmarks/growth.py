"""Each main command at a usual size, and at ten times that."""

from pathlib import Path

import families
import networks
from measure import CISTORE, apart, command, duration, header, row
from stable import generate, write_family

from cistore.formats.networks.bif import write_bif


def write_data(rows: int) -> None:
    import pandas as pd

    dag, columns = networks.measurements("mixed", 0, rows)
    pd.DataFrame(columns).round(4).to_csv("m.csv", index=False)
    arcs = "".join(f"{parent} -> {child}\n" for parent, child in dag.edges)
    Path("g.dagitty").write_text(f"dag {{\n{' '.join(dag.nodes)}\n{arcs}}}\n")


def write_network(size: int) -> None:
    Path("m.bif").write_text("".join(write_bif(networks.with_planted_csis(0, size))))


def of_statements(count: int):
    apart(write_family, "m.ci", "sparse", 400, count)
    question = families.text(generate("sparse", 400, 1, seed=1)[0])
    yield "`load`", ["load", "m.ci"]
    yield "`implies`", ["implies", "m", question]
    yield "`add`", ["add", "m", question]
    yield "`undo`", ["undo", "m"]
    yield "`sql`, over every statement", ["sql", "SELECT max(len(given)) FROM statements"]
    yield "`export`", ["export", "m", "out.ci", "--replace"]
    yield "`prune`", ["prune", "m"]


def of_network(size: int):
    apart(write_network, size)
    yield "`load`", ["load", "m.bif"]
    yield "`implies`", ["implies", "m", "v20 _||_ v40 | v1, v2"]
    yield "`csi`", ["csi", "m"]
    yield "`infer`", ["infer", "m", "v20", "--given", "v40=1"]
    yield "`sample`, 10,000 rows", ["sample", "m", "out.csv", "--rows", 10_000, "--replace"]
    yield "`export` of a report", ["export", "m", "out.html", "--replace"]


def of_data(rows: int):
    apart(write_data, rows)
    yield "`load`", ["load", "m.csv"]
    yield "`test`", ["test", "m", "v10 _||_ v15 | v1, v2"]
    yield "`learn`", ["learn", "m"]
    yield "`learn --method stable`", ["learn", "m", "--method", "stable"]
    yield None, ["load", "g.dagitty"]
    yield "`audit`", ["audit", "g", "--data", "m", "--exposure", "v10", "--outcome", "v19"]
    yield "`analyze`, with a report", ["analyze", "m.csv", "--report", "m.html", "--replace"]


def growth():
    """Whole commands, each on the store that those above it leave. The statements are stable and
    sparse, over 400 variables. The network's variables are binary, with up to three parents. The
    data has 20 columns, of which half are continuous."""
    header("Input", "Command", "Usual size", "Ten times", "Peak MB at ten times")
    for unit, usual, steps in (
        ("statements", 10_000, of_statements),
        ("nodes", 100, of_network),
        ("rows", 20_000, of_data),
    ):
        small, large = (
            {
                work: command(CISTORE, *words, "--db", f"{unit}-{size}.duckdb")
                for work, words in steps(size)
            }
            for size in (usual, 10 * usual)
        )
        size = f"{usual:,} {unit}"
        for work in filter(None, small):
            times = (duration(runs[work].seconds) for runs in (small, large))
            row(size, work, *times, f"{large[work].megabytes:,.0f}")
            size = ""
