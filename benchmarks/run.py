"""Runs the benchmarks and prints Markdown tables: `python benchmarks/run.py [NAME...]`."""

import argparse
import compileall
import contextlib
import tempfile
from importlib import import_module
from pathlib import Path

from measure import Skipped, apart

import cistore

BENCHMARKS = {
    "stable": ["questions", "hard", "pruning", "large_pruning"],
    "peers": ["chain", "tests", "learning", "munin", "startup"],
    "loading": ["loading"],
    "calibration": ["calibration", "power", "peers_on_true"],
    "intervals": ["coverage"],
    "adjustment": ["adjustment", "certified_sets"],
    "growth": ["growth"],
    "in_place": ["parquet", "postgres", "spark"],
    "faults": ["faults"],
    "sql": ["all_pairs"],
    "keeping": ["history", "check"],
    "quality": ["ordinary", "dag_family"],
    "contexts": ["trees", "switches", "published"],
    "inference": ["inference", "csi_savings"],
    "conflicts": ["four_variables", "repair", "long_chains"],
    "searching": ["linear", "markov", "surveys"],
    "tables": ["held_out_rows", "colon"],
    "recovery": ["recovery", "coins", "planted", "wide"],
}
MODULES = {name: module for module, names in BENCHMARKS.items() for name in names}


def run(name: str) -> None:
    benchmark = getattr(import_module(MODULES[name]), name)
    print(f"\n## {name}\n\n{benchmark.__doc__}\n", flush=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        try:
            benchmark()
        except Skipped as reason:
            print(f"Skipped: {reason}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(MODULES))
    names = parser.parse_args().names
    if unknown := set(names) - MODULES.keys():
        parser.error(f"no benchmark is named {', '.join(unknown)}")
    # An installed package comes compiled, and an editable one may not.
    compileall.compile_dir(Path(cistore.__file__).parent, quiet=1)
    for name in names or MODULES:
        apart(run, name)
