"""Seeded random statements, as triples of lists of variable numbers."""

import random
from itertools import combinations

from cistore.formats.statements.syntax import parse_statement
from cistore.logic.graphs.separation import find_open_path
from cistore.model.graph import Graph


def dense(rng: random.Random, size: int):
    """Each variable goes to A, B, C or none with equal chance."""
    while True:
        parts = [], [], [], []
        for variable, part in enumerate(rng.choices(parts, k=size)):
            part.append(variable)
        if parts[0] and parts[1]:
            return parts[:3]


def sparse(rng: random.Random, size: int):
    """Sides of 1 to 3 variables, given 1 to 4."""
    while True:
        a, b, given = rng.randint(1, 3), rng.randint(1, 3), rng.randint(1, 4)
        if a + b + given <= size:
            drawn = rng.sample(range(size), a + b + given)
            return drawn[:a], drawn[a : a + b], drawn[a + b :]


def weakened(rng: random.Random, premise, size: int):
    """What follows from a stable premise: parts of its sides, with up to three more given."""
    a, b = (rng.sample(side, rng.randint(1, len(side))) for side in premise[:2])
    free = sorted(set(range(size)).difference(a, b, premise[2]))
    return a, b, [*premise[2], *rng.sample(free, min(len(free), rng.randint(1, 3)))]


def elementary(rng: random.Random, size: int):
    x, y, *rest = rng.sample(range(size), size)
    return [x], [y], [v for v in rest if rng.random() < 0.5]


def random_3sat(rng: random.Random, size: int, clauses: int):
    """Clauses of three literals, numbered from 1 as in DIMACS."""
    return [
        [v * rng.choice((1, -1)) for v in rng.sample(range(1, size + 1), 3)] for _ in range(clauses)
    ]


def reduction(formula, size: int, *, compact: bool = False):
    """Stable premises, and a question that they imply exactly when the formula is unsatisfiable
    (Proposition 27 and Definition 28 of Niepert, Van Gucht and Gyssens).

    Where the definition ranges over all other variables, the `compact` form takes only the two of
    the question. That decides the same question with far fewer statements.
    """
    clauses = []
    for clause in formula:
        if len(clause) == 3 and min(clause) > 0:
            size += 1
            clauses += [[clause[0], clause[1], -size], [clause[2], size]]
        else:
            clauses.append(clause)
    r, s = size, size + 1
    premises = []
    for clause in clauses:
        positive = [literal - 1 for literal in clause if literal > 0]
        given = [-literal - 1 for literal in clause if literal < 0]
        others = [r, s] if compact else [v for v in range(s + 1) if v not in positive + given]
        for chosen in combinations(others, 2 - len(positive)):
            x, y = *positive, *chosen
            premises.append(([x], [y], given))
    return premises, ([r], [s], [])


def text(triple, stable: bool = False) -> str:
    a, b, given = (", ".join(f"v{v}" for v in part) for part in triple)
    return f"{'stable: ' * stable}{a} _||_ {b}" + (f" | {given}" if given else "")


def declaration(size: int) -> str:
    return "variables: " + ", ".join(f"v{v}" for v in range(size))


def random_dag(rng: random.Random, size: int) -> Graph:
    """Each node takes up to three earlier ones as parents."""
    parents = [rng.sample(range(v), min(v, rng.randint(0, 3))) for v in range(size)]
    arcs = tuple((f"v{p}", f"v{v}") for v in range(size) for p in parents[v])
    return Graph(tuple(f"v{v}" for v in range(size)), arcs)


def separation(dag: Graph):
    return lambda triple: find_open_path(dag, parse_statement(text(triple))) is None


def dag_problem(rng: random.Random, size: int, count: int, questions: int):
    """Ordinary premises that hold in a random DAG, and questions of which half do."""
    dag, widest = random_dag(rng, size), rng.choice([1, 3])
    holds = separation(dag)

    def drawn():
        x, y, *rest = rng.sample(range(size), size)
        if rng.random() < 0.5:
            return [x], [y], rest[: rng.randint(0, 3)]
        above = dag.ancestors([f"v{x}", f"v{y}"])
        given = [v for v in rest if f"v{v}" in above]
        for v in list(given):
            if holds(([x], [y], fewer := [u for u in given if u != v])):
                given = fewer
        return [x], [y], given

    def separated():
        while not holds(triple := drawn()):
            pass
        for v in rng.sample(range(size), size):
            side = rng.choice(triple[:2])
            if len(side) < widest and not any(v in part for part in triple):
                side.append(v)
                if not holds(triple):
                    side.pop()
        return triple

    def connected():
        while holds(triple := drawn()):
            pass
        return triple

    premises = [separated() for _ in range(count)]
    return premises, [(separated, connected)[n % 2]() for n in range(questions)]
