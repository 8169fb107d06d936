"""Seeded networks with trees for tables, questions to them, and an oracle in whole numbers."""

import random
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from cistore.model.statement import Among, Statement

# With weights up to this, a false statement holds by accident about once in so many networks.
_TOTAL = 10**12


@dataclass
class TreeNetwork:
    """A leaf has some states of each parent, by number."""

    sizes: dict[str, int]
    parents: dict[str, list[str]]
    leaves: dict[str, list[dict[str, tuple[int, ...]]]]

    @cached_property
    def _rows(self):
        rng = random.Random(0)

        def row(size):
            cuts = sorted(rng.sample(range(1, _TOTAL), size - 1))
            return [high - low for low, high in zip([0, *cuts], [*cuts, _TOTAL], strict=True)]

        return {v: [row(self.sizes[v]) for _ in leaves] for v, leaves in self.leaves.items()}

    @cached_property
    def joint(self):
        """With an axis for each variable."""
        names, joint = list(self.sizes), np.ones(tuple(self.sizes.values()), object)
        for child, leaves in self.leaves.items():
            for leaf, row in zip(leaves, self._rows[child], strict=True):
                for state, weight in enumerate(row):
                    box = {**leaf, child: (state,)}
                    joint[np.ix_(*(box.get(v, range(self.sizes[v])) for v in names))] *= weight
        return joint

    def implies(self, question: Statement) -> bool:
        """Almost any numbers break all that some numbers do."""
        return holds(self.joint, list(self.sizes), question)

    def as_csv(self) -> str:
        lines = []
        for child, leaves in self.leaves.items():
            parents = self.parents[child]
            lines.append(",".join([*parents, *(f"{child}=s{k}" for k in range(self.sizes[child]))]))
            for leaf, row in zip(leaves, self._rows[child], strict=True):
                cells = ["{" + ", ".join(f"s{k}" for k in leaf[p]) + "}" for p in parents]
                lines.append(",".join([*cells, *(repr(weight / _TOTAL) for weight in row)]))
        return "\n".join(lines) + "\n"

    def as_dagitty(self) -> str:
        arcs = [f"{parent} -> {child}" for child, own in self.parents.items() for parent in own]
        return "dag { " + "; ".join([*self.sizes, *arcs]) + " }"

    def declarations(self) -> list[str]:
        return [
            f"states: {name} = " + ", ".join(f"s{k}" for k in range(size))
            for name, size in self.sizes.items()
        ]

    def csis(self) -> list[Statement]:
        """One for each leaf that has several rows, so that none overlap."""
        csis = []
        for child, leaves in self.leaves.items():
            for leaf in leaves:
                if ignored := [parent for parent, states in leaf.items() if len(states) > 1]:
                    kept = {p: states for p, states in leaf.items() if len(states) < self.sizes[p]}
                    csis.append(statement_in([child], ignored, (), kept))
        return csis


def statement_in(a, b, given, region, stable=False) -> Statement:
    sets = [Among(name, tuple(f"s{k}" for k in states)) for name, states in region.items()]
    context = {own.variable: own.states[0] for own in sets if own.is_one_state}
    within = [own for own in sets if not own.is_one_state]
    free = set(given) - context.keys()
    return Statement.of(a, b, free, stable=stable, context=context.items(), within=within)


def holds(joint, names, statement: Statement) -> bool:
    """By the definition. The states of a variable are s0, s1 and so on."""
    for among in statement.sets_of_states:
        axis = names.index(among.variable)
        joint = joint.take(among.numbers([f"s{k}" for k in range(joint.shape[axis])]), axis)
    general = statement.in_every_context()
    free = [name for name in names if name not in general.variables] if statement.stable else []

    def margin(table, kept):
        return table.sum(tuple(i for i, v in enumerate(names) if v not in kept), keepdims=True)

    for size in range(len(free) + 1):
        for more in combinations(free, size):
            a, b, c = general.a, general.b, (*general.given, *more)
            abc = margin(joint, a + b + c)
            if (abc * margin(abc, c) != margin(abc, a + c) * margin(abc, b + c)).any():
                return False
    return True


def as_joint(counterexample, sizes):
    """As `TreeNetwork.joint` has it."""
    joint = np.zeros(tuple(sizes.values()), object)
    for row, weight in zip(counterexample.rows, counterexample.weights, strict=True):
        states = dict(zip(counterexample.variables, row, strict=True))
        joint[tuple(states[name] for name in sizes)] += weight
    return joint


def tree_network(rng: random.Random, size: int) -> TreeNetwork:
    """The first two variables are often parents, so that tables share their switches."""
    sizes = {f"v{i}": rng.choice([2, 2, 2, 3]) for i in range(size)}
    names, parents, leaves = list(sizes), {}, {}
    for place, child in enumerate(names):
        chosen = rng.sample(names[2:place], min(max(place - 2, 0), rng.choice([1, 1, 2])))
        if chosen or (place and rng.random() < 0.3):
            chosen = [*names[: min(place, rng.choice([1, 1, 2]))], *chosen]
        parents[child] = chosen
        box = {parent: tuple(range(sizes[parent])) for parent in chosen}
        # Most trees that leave a parent out altogether are drawn again.
        for _ in range(5):
            leaves[child] = list(_leaves(rng, box, is_root=True))
            if all(any(leaf[p] != box[p] for leaf in leaves[child]) for p in chosen):
                break
    return TreeNetwork(sizes, parents, leaves)


def _leaves(rng, box, is_root=False):
    free = [parent for parent, states in box.items() if len(states) > 1]
    if not free or (not is_root and rng.random() < 0.55):
        yield box
        return
    parent = free[0] if is_root and rng.random() < 0.8 else rng.choice(free)
    states = rng.sample(box[parent], len(box[parent]))
    groups = [states[:1], states[1:]] if rng.random() < 0.6 else [[state] for state in states]
    for group in groups:
        yield from _leaves(rng, {**box, parent: tuple(sorted(group))})


def question(rng: random.Random, sizes) -> Statement:
    """A quarter have states, and one in twenty is stable."""
    names = rng.sample(list(sizes), len(sizes))
    a, b = ([names.pop() for _ in range(1 + (rng.random() < 0.15))] for _ in range(2))
    given, region = names[: rng.randint(0, len(names))], {}
    if rng.random() < 0.25:
        for name in (*a, *b, *given):
            least = 1 if name in given else 2
            if sizes[name] > least and rng.random() < 0.4:
                count = rng.randint(least, sizes[name] - 1)
                region[name] = tuple(sorted(rng.sample(range(sizes[name]), count)))
    return statement_in(a, b, given, region, stable=rng.random() < 0.05)


def load_both(store, network: TreeNetwork, folder) -> None:
    """As `tables`, and as `typed`: its graph with its CSIs."""
    for name, file, text in (
        ("tables", "trees.csv", network.as_csv()),
        ("typed", "graph.dagitty", network.as_dagitty()),
    ):
        (folder / file).write_text(text)
        store.load(folder / file, name, replace=True)
    store.add("typed", [*network.declarations(), *map(str, network.csis())])


def require_right(verdict, network: TreeNetwork) -> None:
    """Its answer is the oracle's. Any counterexample has the graph and the CSIs, and breaks it."""
    expected = "implied" if network.implies(verdict.statement) else "not implied"
    assert verdict.answer == expected, verdict
    if verdict.counterexample:
        names, joint = list(network.sizes), as_joint(verdict.counterexample, network.sizes)
        own = [
            Statement.of([child], rest, network.parents[child])
            for place, child in enumerate(names)
            if (rest := set(names[:place]).difference(network.parents[child]))
        ]
        assert all(holds(joint, names, premise) for premise in (*own, *network.csis())), verdict
        assert not holds(joint, names, verdict.fails_as or verdict.statement), verdict


def switched_chain(switches: int, holds: bool) -> str:
    """As CPT CSV. Link i acts only where s_i is on. If the ends are to be independent, the last
    link also needs the first switch to be off."""
    lines = [
        f"{name}=off,{name}=on\n0.5,0.5" for name in ("x0", *(f"s{i + 1}" for i in range(switches)))
    ]
    for i in range(1, switches + 1):
        gate = ["s1"] if holds and i == switches else []
        lines.append(",".join([*gate, f"s{i}", f"x{i - 1}", f"x{i}=off", f"x{i}=on"]))
        rows = ["off,*,0.5,0.5", "on,off,0.9,0.1", "on,on,0.2,0.8"]
        lines += [f"off,{row}" for row in rows] + ["on,*,*,0.4,0.6"] if gate else rows
    return "\n".join(lines) + "\n"


def each_state(question: Statement, name: str, size: int):
    """The question in each state of a variable that it has given."""
    rest = set(question.given) - {name}
    for state in product([name], (f"s{k}" for k in range(size))):
        context = [*question.context, state]
        yield Statement.of(
            question.a,
            question.b,
            rest,
            stable=question.stable,
            context=context,
            within=question.within,
        )
