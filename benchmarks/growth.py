"""Whole commands at ten times the usual size, against a tenth of that."""

import random
from itertools import product
from pathlib import Path

import families
from measure import CISTORE, apart, command, duration, header, network, row
from stable import generate, load_family


def report(work: str, small, large, factor: int = 10) -> None:
    ratio = f"{large.seconds / small.seconds:.1f} for {factor}"
    row(work, duration(small.seconds), duration(large.seconds), ratio, f"{large.megabytes:,.0f}")


def write_cpt(path: str, parents: int) -> None:
    """A table of binary parents in which a quarter of the rows are equal, by two of them."""
    rng, names = random.Random(0), [f"p{i}" for i in range(parents)]
    with Path(path).open("w") as file:
        for name in [*names, "x"]:
            file.write(f"variable {name} {{ type discrete [ 2 ] {{ a, b }}; }}\n")
        file.writelines(f"probability ( {name} ) {{ table 0.5, 0.5; }}\n" for name in names)
        file.write(f"probability ( x | {', '.join(names)} ) {{\n")
        for states in product("ab", repeat=parents):
            p = 500 if (states[3], states[7]) == ("a", "b") else rng.randint(1, 999)
            file.write(f"  ({', '.join(states)}) 0.{p:03}, 0.{1000 - p:03};\n")
        file.write("}\n")


def growth():
    """A million sparse statements, 10 million rows of ALARM, and a CPT of 2^20 rows."""
    header("Command", "A tenth", "Full size", "Times as long", "Peak MB")
    question = families.text(generate("sparse", 400, 1, seed=1)[0])
    stores = [load_family("sparse", 400, count) for count in (100_000, 1_000_000)]
    report("`load` statements", *(loading for _, loading in stores))
    report(
        "`implies`", *(command(CISTORE, "implies", "m", question, "--db", db) for db, _ in stores)
    )

    command(CISTORE, "load", network("alarm"))
    runs = []
    for rows in (1_000_000, 10_000_000):
        db = "--db", f"rows-{rows}.duckdb"
        command(CISTORE, "sample", "alarm", "many.csv", "--rows", rows, "--replace")
        loading = command(CISTORE, "load", "many.csv", *db)
        runs.append((loading, command(CISTORE, "test", "many", "HR _||_ BP | CO, TPR", *db)))
    Path("many.csv").unlink()
    report("`load` data", runs[0][0], runs[1][0])
    report("`test`", runs[0][1], runs[1][1])

    runs = []
    for parents in (17, 20):
        db = "--db", f"cpt-{parents}.duckdb"
        apart(write_cpt, "wide.bif", parents)
        runs.append(
            (command(CISTORE, "load", "wide.bif", *db), command(CISTORE, "csi", "wide", *db))
        )
    report("`load` a CPT, which finds its CSIs", runs[0][0], runs[1][0], 8)
    report("`csi`, which runs Algorithm 1", runs[0][1], runs[1][1], 8)
