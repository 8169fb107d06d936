"""How far two networks' posteriors lie apart, over sampled cases."""

import numpy as np

from cistore.data.sampling import sample_network
from cistore.inference.calculator import Calculator
from cistore.inference.compiled import CompiledNetwork, Evidence
from cistore.model.cpt import Network
from cistore.progress import tracked

# More cases come nearer to the true largest change, and each takes all marginals of both networks.
_MOST_CASES = 1_000
_FEWEST_CASES = 10
# Larger networks get fewer cases, so that these are about all the probabilities that are read.
_PROBABILITIES_TO_READ = 2_000_000


def largest_change(network: Network, changed: Network) -> tuple[float, int]:
    """The largest change in any variable's posterior, and in how many cases. Each is a row of the
    first network, of which from a tenth to nine tenths is observed. They have the same zeros."""
    size = sum(cpt.table.size for cpt in network.cpts.values())
    count = min(max(_PROBABILITIES_TO_READ // size, _FEWEST_CASES), _MOST_CASES)
    sample = sample_network(network, count, 0)
    rows = np.array([sample.codes[name] for name in network.states]).T
    calculators = [Calculator(CompiledNetwork(version)) for version in (network, changed)]
    generator = np.random.default_rng(1)
    largest = 0.0
    for row in tracked("Comparing posteriors", rows):
        seen = generator.random(len(row)) < generator.uniform(0.1, 0.9)
        evidence = Evidence({v: int(row[v]) for v in np.flatnonzero(seen).tolist()})
        asked = np.flatnonzero(~seen).tolist()
        before, after = (calculator.marginals(asked, evidence)[0] for calculator in calculators)
        largest = max([largest, *(float(abs(before[v] - after[v]).max()) for v in asked)])
    return largest, count
