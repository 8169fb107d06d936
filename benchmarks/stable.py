"""Stable implication and pruning, against the paper's method."""

import random
import time
from pathlib import Path
from statistics import geometric_mean

import families
import paper_method
from measure import (
    CISTORE,
    Measured,
    apart,
    command,
    compare,
    comparison_header,
    header,
    isolated,
    require_agreement,
    row,
    timed,
)

import cistore

PREMISES = 100_000
QUESTIONS = 100
HARD_INSTANCES = 5


def generate(family: str, size: int, count: int, seed: int = 0):
    rng = random.Random(seed)
    return [getattr(families, family)(rng, size) for _ in range(count)]


def write_statements(path: str, premises, size: int) -> None:
    with Path(path).open("w") as file:
        print(families.declaration(size), file=file)
        file.writelines(families.text(premise, stable=True) + "\n" for premise in premises)


def write_family(path: str, family: str, size: int, count: int) -> None:
    write_statements(path, generate(family, size, count), size)


def load_family(family: str, size: int, count: int) -> tuple[str, Measured]:
    db = f"{family}-{size}-{count}.duckdb"
    apart(write_family, "m.ci", family, size, count)
    Path(db).unlink(missing_ok=True)
    return db, command(CISTORE, "load", "m.ci", "--db", db)


def ask_store(db: str, questions):
    """The mean time of a question, once a first and different one has opened the structure."""
    with cistore.open(db) as store:
        # A store that has only just changed is looked at again for each question.
        time.sleep(0.1)
        store.implies("m", "v0 _||_ v1")
        texts = [families.text(question) for question in questions]
        answers, seconds = timed(lambda: [store.implies("m", text).answer for text in texts])
    assert "unknown" not in answers
    return [answer == "implied" for answer in answers], seconds / len(questions)


def half_implied(family: str, size: int):
    """Questions from the family, in turn with weaker forms of its premises."""
    rng, premises = random.Random(2), generate(family, size, PREMISES)
    drawn = generate(family, size, QUESTIONS // 2, seed=1)
    return [q for one in drawn for q in (one, families.weakened(rng, rng.choice(premises), size))]


def ask_loaded_solver(family: str, size: int, questions):
    solver = paper_method.Solver(generate(family, size, PREMISES), size)
    solver.implies(([0], [1], []))
    answers, seconds = timed(lambda: [*map(solver.implies, questions)])
    return answers, seconds / len(questions)


def ask_new_solver(family: str, size: int, question):
    return timed(paper_method.implies, generate(family, size, PREMISES), question, size)


def questions():
    """A question to 100,000 stable statements."""
    comparison_header()
    ratios, implied, loads = [], [], []
    for family in ("dense", "sparse"):
        for size in (50, 100, 200, 400):
            db, loading = load_family(family, size, PREMISES)
            asked = apart(half_implied, family, size)
            ours = isolated(ask_store, db, asked)
            theirs = isolated(ask_loaded_solver, family, size, asked)
            require_agreement(ours.result, theirs.result)
            compare(f"Open store, {family}, {size} variables", ours, theirs, None)
            ratios.append(theirs.seconds / ours.seconds)
            implied.append(sum(ours.result))
        whole = command(CISTORE, "implies", "m", families.text(asked[0]), "--db", db, repeat=3)
        theirs = isolated(ask_new_solver, family, size, asked[0])
        require_agreement(whole.result.startswith("implied"), theirs.result)
        compare(f"Whole command, {family}, {size}", whole, theirs, None)
        loads.append(f"{family} {loading.seconds:.1f} s and {loading.megabytes:,.0f} MB")
    print(f"\nOpen store, geometric mean: {geometric_mean(ratios):.1f} times faster.")
    print(f"Implied, of {QUESTIONS}: {min(implied)} to {max(implied)}.")
    print(f"Loading them, over 400 variables: {'; '.join(loads)}.")


def hard_instance(size: int, seed: int, compact: bool):
    formula = families.random_3sat(random.Random(seed), size, round(4.26 * size))
    premises, question = families.reduction(formula, size, compact=compact)
    return premises, question, question[1][0] + 1


def hard_by_store(size: int, seed: int, compact: bool):
    premises, question, variables = hard_instance(size, seed, compact)
    write_statements("m.ci", premises, variables)
    with cistore.open() as store:
        store.load("m.ci")
        store.implies("m", families.text(premises[0]))
        verdict, seconds = timed(store.implies, "m", families.text(question))
    return verdict.answer == "implied", seconds


def hard_by_paper(size: int, seed: int, compact: bool):
    return timed(paper_method.implies, *hard_instance(size, seed, compact))


def hard():
    """Random 3-SAT through Definition 28."""
    comparison_header()
    for size, compact, count in [
        (150, False, 1),
        *((n, True, HARD_INSTANCES) for n in (150, 200, 250)),
    ]:
        pairs = [
            [isolated(side, size, seed, compact) for side in (hard_by_store, hard_by_paper)]
            for seed in range(count)
        ]
        for ours, theirs in pairs:
            require_agreement(ours.result, theirs.result)
        work = f"Hard, {'compact' if compact else 'literal'}, {size} variables"
        totals = [
            Measured(None, sum(m.seconds for m in side) / count, max(m.megabytes for m in side))
            for side in zip(*pairs, strict=True)
        ]
        compare(f"{work}, mean of {count}" if count > 1 else work, *totals, 1 / 1.5)
        if count > 1:
            worst = max(pairs, key=lambda pair: pair[0].seconds / pair[1].seconds)
            compare("The worst of those", *worst, 1 / 1.5)


def prune_in_store(family: str, size: int, count: int):
    write_family("m.ci", family, size, count)
    with cistore.open() as store:
        store.load("m.ci")
        _, seconds = timed(store.prune, "m")
        rows = store.sql("SELECT a, b, given FROM statements WHERE NOT redundant")
    return [[[int(name[1:]) for name in part] for part in row.values()] for row in rows], seconds


def prune_by_paper(family: str, size: int, count: int):
    return timed(paper_method.prune, generate(family, size, count), size)


def projected_pruning(size: int, kept):
    """Fig. 9 asks once a statement, of a set that shrinks from all of them to those kept. So it
    is timed on ten sets of evenly spaced sizes. What cistore kept must imply a sample of all."""
    premises, total = generate("sparse", size, PREMISES), 0.0
    for step in range(10):
        others = premises[: len(premises) - (len(premises) - len(kept)) * (2 * step + 1) // 20]
        total += timed(paper_method.implies, others, premises[-1 - step], size)[1]
    equivalent = all(paper_method.implies(kept, one, size) for one in premises[:: PREMISES // 20])
    return equivalent, total / 10 * PREMISES


def pruning():
    """Pruning 500 statements, as in Fig. 10."""
    comparison_header()
    sizes = {}
    for family in ("dense", "sparse"):
        for size in range(5, 26, 5):
            ours, theirs = (
                isolated(f, family, size, 500) for f in (prune_in_store, prune_by_paper)
            )
            for one, other in ((ours.result, theirs.result), (theirs.result, ours.result)):
                require_agreement(all(paper_method.implies(one, s, size) for s in other), True)
            sizes[family, size] = len(ours.result), len(theirs.result)
            if size in (5, 15, 25):
                compare(
                    f"Prune 500, {family}, {size} variables",
                    ours,
                    theirs,
                    10 if size == 25 else None,
                )
    print()
    header("Statements kept of 500: cistore, Fig. 9", *range(5, 26, 5))
    for family in ("dense", "sparse"):
        row(family, *("{}, {}".format(*sizes[family, size]) for size in range(5, 26, 5)))
    apart(plot_sizes, sizes)


def plot_sizes(sizes) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        print("\nThe plot needs matplotlib.")
        return
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for family, colour in (("dense", "#4a6785"), ("sparse", "#b5482a")):
        for side, (name, style) in enumerate((("cistore", "-o"), ("Fig. 9 in file order", ":x"))):
            points = {size: kept[side] for (one, size), kept in sizes.items() if one == family}
            axes.plot(
                points.keys(), points.values(), style, color=colour, label=f"{family}, {name}"
            )
    axes.set(xlabel="Variables", ylabel="Statements kept of 500", xticks=range(5, 26, 5))
    axes.legend(frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs/pruning.png", dpi=110)


def large_pruning():
    """Pruning 100,000 sparse statements."""
    comparison_header()
    for size, target in ((100, 1000), (400, 1000)):
        ours = isolated(prune_in_store, "sparse", size, PREMISES)
        theirs = isolated(projected_pruning, size, ours.result)
        require_agreement(theirs.result, True)
        work = f"Prune 100,000 to {len(ours.result):,}, {size} variables; baseline projected"
        compare(work, ours, theirs, target)
