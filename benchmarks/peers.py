"""cistore beside pgmpy and bnlearn, and its start-up beside DuckDB's."""

import math
import random
import sys
from importlib.util import find_spec
from pathlib import Path

from measure import (
    CISTORE,
    Skipped,
    command,
    compare,
    comparison_header,
    duration,
    in_r,
    isolated,
    median,
    network,
    require_agreement,
    timed,
)

import cistore

ROWS = 100_000
TESTS = 10_000
CHAIN = [([f"v{k}"], [f"v{i}" for i in range(1, k - 1)], [f"v{k - 1}"]) for k in range(3, 7)]
CHAIN_QUESTION = ["v1"], ["v6"], ["v3"]

PC_VARIANTS = ("orig", "stable", "parallel")
PGMPY_PC = """
import sys, pandas
from pgmpy.causal_discovery import PC
data = pandas.read_csv(sys.argv[1], dtype="category", keep_default_na=False)
codes = data.apply(lambda column: column.cat.codes)
search = PC(variant=sys.argv[2], ci_test="g_sq", return_type="pdag", show_progress=False)
found = search.fit(codes).causal_graph_
print("\\n".join(f"{a} {b}" for a, b in found.edges()))
"""
PGMPY_LOAD = """
import gzip, sys
from pgmpy.readwrite import BIFReader
print(len(BIFReader(string=gzip.open(sys.argv[1], "rt").read()).get_model().edges()))
"""
BNLEARN_PC = """
data <- read.csv(arguments[1], colClasses = "factor")
seconds <- system.time(net <- suppressWarnings(pc.stable(data)))[["elapsed"]]
cat(seconds, paste(arcs(net)[, 1], arcs(net)[, 2]), sep = "\\n")
"""


def require_pgmpy() -> None:
    if find_spec("pgmpy") is None:
        raise Skipped('pgmpy is not installed: pip install ".[peers]"')


def as_text(triple) -> str:
    return "{} _||_ {} | {}".format(*map(", ".join, triple))


def chain_in_store():
    """Each run has a structure of its own, opened by a different question."""
    with cistore.open() as store:
        runs = []
        for name in "abcde":
            store.add(name, map(as_text, CHAIN))
            store.implies(name, "v1 _||_ v3 | v2")
            runs.append(timed(store.implies, name, as_text(CHAIN_QUESTION)))
    verdict, seconds = sorted(runs, key=lambda run: run[1])[2]
    return verdict.answer == "implied", seconds


def chain_in_pgmpy():
    from pgmpy.independencies import Independencies

    return timed(Independencies(*CHAIN).entails, Independencies(CHAIN_QUESTION))


def chain():
    """Ordinary implication, against pgmpy's `entails`."""
    require_pgmpy()
    comparison_header()
    ours, theirs = isolated(chain_in_store), isolated(chain_in_pgmpy)
    require_agreement(ours.result, theirs.result)
    compare("A chain of 6 variables", ours, theirs, 100)


def alarm_rows() -> list[str]:
    command(CISTORE, "load", network("alarm"))
    command(CISTORE, "sample", "alarm", "rows.csv", "--rows", ROWS, "--replace")
    command(CISTORE, "load", "rows.csv")
    with Path("rows.csv").open() as file:
        return file.readline().strip().split(",")


def tests_in_store(triples):
    with cistore.open("cistore.duckdb") as store:
        store.test("rows", as_text(triples[0]))
        tests, seconds = timed(store.test, "rows", map(as_text, triples))
    return [(test.statistic, test.df) for test in tests], seconds


def tests_in_pgmpy(triples):
    import pandas as pd
    from pgmpy.ci_tests import GSq

    data = pd.read_csv("rows.csv", dtype="category", keep_default_na=False)
    test = GSq(data.apply(lambda column: column.cat.codes))

    def run(a, b, given):
        test.run_test(a[0], b[0], given)
        return test.statistic_, test.dof_

    return timed(lambda: [run(*triple) for triple in triples])


def continuous_test():
    import numpy as np
    import pandas as pd

    z, noise = np.split(np.random.default_rng(0).normal(size=(5, ROWS)), [3])
    with cistore.open() as store:
        store.load(
            pd.DataFrame(dict(zip("abcxy", [*z, *(z.sum(axis=0) + noise)], strict=True))), "d"
        )
        store.test("d", "a _||_ b")
        return timed(store.test, "d", "x _||_ y | a, b, c")


def tests():
    """The default test on 100,000 rows of ALARM, given 0 to 3 variables, against pgmpy's G."""
    require_pgmpy()
    names, rng = alarm_rows(), random.Random(0)
    drawn = (rng.sample(names, 2 + i % 4) for i in range(TESTS))
    triples = [([a], [b], given) for a, b, *given in drawn]
    ours, theirs = isolated(tests_in_store, triples), isolated(tests_in_pgmpy, triples)
    # pgmpy applies Yates' correction to 2 by 2 strata, which lowers its statistic.
    for triple, (g, df), (their_g, their_df) in zip(
        triples, ours.result, theirs.result, strict=True
    ):
        uncorrected = not triple[2] and df > 1
        agrees = math.isclose(g, their_g, abs_tol=1e-6) if uncorrected else g > their_g - 1e-6
        require_agreement((df, agrees or math.isnan(their_g)), (their_df, True))
    comparison_header()
    compare(f"{TESTS:,} tests", ours, theirs, 5)
    print(f"\nGiven three continuous variables: {duration(isolated(continuous_test).seconds)}.")
    print(f"\npgmpy gave NaN for {sum(math.isnan(g) for g, _ in theirs.result)} of them.")


def learn_in_store():
    with cistore.open("cistore.duckdb") as store:
        # A test first loads SciPy, as R's time leaves out loading bnlearn.
        store.test("rows", "HR _||_ BP")
        learned, seconds = timed(store.learn, "rows")
    return [f"{a} {b}" for a, b in learned.graph.edges], seconds


def skeleton_f1(found_lines) -> str:
    sql = "SELECT parent || ' ' || child FROM arcs WHERE structure = 'alarm'"
    true_lines = command(CISTORE, "sql", sql, "--format", "csv").result.splitlines()[1:]
    true, found = ({frozenset(line.split()) for line in ls} for ls in (true_lines, found_lines))
    return f"{2 * len(true & found) / (len(true) + len(found)):.2f}"


def learning():
    """Learning from 100,000 rows of ALARM. The methods differ, so each is scored on the truth."""
    require_pgmpy()
    alarm_rows()
    learned = median(isolated(learn_in_store) for _ in range(5))
    ours = median(command(CISTORE, "analyze", "rows.csv", "--db", f"{n}.duckdb") for n in range(5))
    pc = sys.executable, "-c", PGMPY_PC, "rows.csv"
    variant = min(PC_VARIANTS, key=lambda one: command(*pc, one).seconds)
    theirs = command(*pc, variant, repeat=5)
    comparison_header()
    compare(f"Whole `analyze`, against reading and PC (`{variant}`) in pgmpy", ours, theirs, 3)
    scores = {"cistore": learned.result, "pgmpy": theirs.result.splitlines()}
    if in_r(""):
        runs = [in_r(BNLEARN_PC, "rows.csv") for _ in range(5)]
        theirs = median(run._replace(seconds=float(run.result.split()[0])) for run in runs)
        scores["bnlearn"] = theirs.result.splitlines()[1:]
        compare("`learn` alone, against `pc.stable` in bnlearn", learned, theirs, 3)
    else:
        print("\nbnlearn is skipped: Rscript is not installed.")
    print("\nSkeleton F1:", ", ".join(f"{name} {skeleton_f1(scores[name])}" for name in scores))


def munin():
    """The whole `analyze`, against only loading the network in pgmpy."""
    require_pgmpy()
    ours = command(CISTORE, "analyze", network("munin"), "--db", "munin.duckdb")
    theirs = command(sys.executable, "-c", PGMPY_LOAD, network("munin"))
    require_agreement(f"{int(theirs.result):,} arcs" in ours.result, True)
    comparison_header()
    compare("Whole `analyze` of munin", ours, theirs, 3)


def startup():
    """Whole commands, against `python -c "import duckdb"`."""
    command(CISTORE, "add", "small", "a _||_ b", "a _||_ c | b", "--stable")
    theirs = command(sys.executable, "-c", "import duckdb", repeat=15)
    comparison_header()
    compare("`cistore --help`", command(CISTORE, "--help", repeat=15), theirs, 1 / 2)
    ours = command(CISTORE, "implies", "small", "a _||_ c", repeat=15)
    compare("A small `implies`", ours, theirs, 1 / 2)
