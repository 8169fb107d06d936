"""A beam search for a counterexample among the random variables of a small sample space."""

from collections.abc import Iterator

import numpy as np

from cistore.logic.ordinary.elementary import Elementary
from cistore.logic.ordinary.sample_spaces import Column, SampleSpace
from cistore.model.arrays import Bools, Floats, Ints
from cistore.model.bits import members
from cistore.progress import Deadline

# A wider beam misses fewer counterexamples, and takes longer to fail where there is none.
_MOST_BEAM_CELLS = 400_000
_NARROWEST_BEAM = 8
# Each costs an exact check against all the premises.
_MOST_MODELS_OFFERED = 3
# Entropies only guide the search. What it offers is then checked exactly.
_ROUNDING = 1e-9


def find_models(
    space: Elementary, holds: Bools, goal: int, outcomes: SampleSpace, deadline: Deadline
) -> Iterator[dict[int, Column]]:
    """Columns for the variables under which the known statements seem to hold, and the goal not.

    Variables are chosen one at a time, the goal's first. A partial choice is the row of the joint
    variables of all subsets of those chosen so far.
    """
    of_goal = list(members(space.triples[goal].scope))
    order = of_goal + [v for v in range(space.size) if v not in of_goal]
    renumbered = sum((space.entropy_terms >> v & 1) << place for place, v in enumerate(order))
    terms = np.asarray(renumbered)
    scopes = terms[:, 2]
    choices = len(outcomes.variables)
    random = np.random.default_rng(0)
    beam: Ints = np.zeros((1, 1), np.int16)
    for place in range(space.size):
        deadline.check()
        beam = beam[: max(_NARROWEST_BEAM, _MOST_BEAM_CELLS // (choices << place))]
        joined = outcomes.joins[beam].transpose(0, 2, 1).reshape(-1, 1 << place)
        beam = np.hstack([np.repeat(beam, choices, axis=0), joined])
        entropies = outcomes.entropies[beam]
        alive = np.arange(len(beam))
        if place == len(of_goal) - 1:
            alive = alive[_information(entropies, alive, terms[goal]) > _ROUNDING]
        # A statement can be checked once the last of its variables is chosen.
        for statement in terms[holds & (scopes >> place == 1)]:
            alive = alive[_information(entropies, alive, statement) < _ROUNDING]
        if not len(alive):
            return
        # Choices with the same entropies are mostly images of each other: keep one, at random.
        alive = random.permutation(alive)
        signatures = (entropies[alive] @ random.random(2 << place)).round(8)
        _, distinct = np.unique(signatures, return_index=True)
        beam = beam[alive[np.sort(distinct)]]
    singles = beam[:, 1 << np.arange(space.size)]
    simplest = np.argsort(outcomes.entropies[singles].sum(axis=1), kind="stable")
    for chosen in singles[simplest[:_MOST_MODELS_OFFERED]]:
        yield {v: outcomes.variables[i] for v, i in zip(order, chosen, strict=True)}


def _information(entropies: Floats, rows: Ints, terms: Ints) -> Floats:
    x, y, both, neither = (entropies[rows, term] for term in terms)
    information: Floats = x + y - both - neither
    return information
