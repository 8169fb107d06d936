"""Seeded samples in which `x` is independent of `y` given the other columns, or is not.

A family takes a generator and a number of rows, and gives columns by name.
"""

import numpy as np

from cistore.data.coding.binning import quantile_bins
from cistore.data.counting.memory import Counts
from cistore.model.dataset import Dataset, Measure, Scale, ValueType, WeightKind
from cistore.model.statement import Statement


class Ordinal(np.ndarray):
    """Marks a column of integers as ordered."""


def dataset_of(columns) -> Dataset:
    """Floats are continuous, with NaN for a gap. A column `weight` holds sampling weights."""
    states, codes, measures, values = {}, {}, {}, {}
    for name, column in columns.items():
        if name == "weight":
            continue
        if column.dtype.kind == "f":
            states[name], cuts = quantile_bins(column, 4)
            codes[name] = np.where(np.isnan(column), -1, np.searchsorted(cuts, column)).astype(
                np.int8
            )
            measures[name], values[name] = Measure(Scale.CONTINUOUS, ValueType.NUMBER, True), column
        else:
            codes[name] = np.asarray(column).astype(np.int16)
            states[name] = tuple(map(str, range(max(codes[name].max() + 1, 2))))
            measures[name] = Measure(
                Scale.ORDINAL if isinstance(column, Ordinal) else Scale.CATEGORICAL
            )
    if "weight" in columns:
        return Dataset(
            states, codes, columns["weight"], "weight", measures, values, WeightKind.SAMPLING
        )
    return Dataset(states, codes, measures=measures, values=values)


def question(columns):
    given = [name for name in columns if name not in ("x", "y", "weight")]
    return Counts(dataset_of(columns)), Statement.of(["x"], ["y"], given)


def coin(rng, log_odds):
    return rng.random(len(log_odds)) < 1 / (1 + np.exp(-log_odds))


def rating(values):
    return np.digitize(values, [-1.5, -0.5, 0.5, 1.5]).view(Ordinal)


def fork(cause, of_x, of_y, noise=1.0):
    """x and y are functions of the columns of `cause`, plus normal noise."""

    def family(rng, rows):
        z = cause(rng, rows)
        x, y = (f(*z) + noise * rng.normal(size=rows) for f in (of_x, of_y))
        return {"x": x, "y": y, **{f"z{i}": column for i, column in enumerate(z)}}

    return family


def normal(count):
    return lambda rng, rows: rng.normal(size=(count, rows))


def skewed(count):
    return lambda rng, rows: rng.lognormal(size=(count, rows))


def total(*columns):
    return sum(columns)


def unequal_spread(rng, rows):
    z = rng.normal(size=rows)
    x, y = z + np.exp(z / 2) * rng.normal(size=(2, rows))
    return {"x": x, "y": y, "z": z}


def heavy_tails(rng, rows):
    z, x, y = rng.standard_t(2, size=(3, rows))
    return {"x": z + x, "y": z + y, "z": z}


def many_zeros(rng, rows):
    z = rng.normal(size=(2, rows))
    x, y = np.maximum(z.sum(axis=0) + rng.normal(size=(2, rows)) - 1, 0)
    return {"x": x, "y": y, "z0": z[0], "z1": z[1]}


def age_drives_two(rng, rows):
    age = rng.uniform(18, 90, rows).round()
    return {"x": coin(rng, (age - 50) / 10), "y": coin(rng, (age - 60) / 8), "age": age}


def rare_outcomes(rng, rows):
    z = rng.normal(size=rows)
    return {"x": coin(rng, z - 3.5), "y": coin(rng, z - 3.5), "z": z}


def switch(rng, rows):
    z, on = rng.normal(size=rows), rng.random(rows) < 0.5
    x, y = np.where(on, z, -z) + rng.normal(size=(2, rows))
    return {"x": x, "y": y, "z": z, "on": on}


def groups(rng, rows):
    group, z = rng.integers(5, size=rows), rng.normal(size=rows)
    x = np.digitize(z + group / 2 + rng.normal(size=rows), [0, 1, 2])
    return {"x": x, "y": np.exp((z + group % 3 + rng.normal(size=rows)) / 2), "z": z, "g": group}


def table(states, strata, evenness):
    """Each stratum has margins of its own, which are skewed where `evenness` is small."""

    def family(rng, rows):
        z = rng.integers(strata, size=rows)
        bounds = rng.dirichlet(np.full(states, evenness), (2, strata)).cumsum(axis=2)[:, z, :-1]
        x, y = (rng.random((2, rows, 1)) > bounds).sum(axis=2)
        return {"x": x, "y": y, "z": z}

    return family


def rare_pair(rng, rows):
    x, y = rng.random((2, rows)) < 0.3 / rows**0.5
    return {"x": x, "y": y}


def ratings(rng, rows):
    z = rating(rng.normal(size=rows))
    x, y = (rating(np.asarray(z) / 2 + rng.normal(size=rows)) for _ in "xy")
    return {"x": x, "y": y, "z": z}


def survey(family):
    """People with a high x and y are sampled three times as often, and weighted back."""

    def sampled(rng, rows):
        columns = family(rng, 6 * rows)
        x, y = (np.asarray(columns[name], float) for name in "xy")
        chance = np.where((x > x.mean()) & (y > y.mean()), 1, 1 / 3) * rng.uniform(0.5, 1, len(x))
        kept = np.flatnonzero(rng.random(len(x)) < chance)[:rows]
        return {name: column[kept] for name, column in columns.items()} | {
            "weight": 1 / chance[kept]
        }

    return sampled


TRUE = {
    "2 by 2, both rare": rare_pair,
    "2 by 2 in 60 strata": table(2, 60, 1.0),
    "3 by 3 in 10 strata, skewed": table(3, 10, 0.3),
    "4 by 4 in 200 strata": table(4, 200, 2.0),
    "12 by 12, skewed": table(12, 1, 0.5),
    "Ratings": ratings,
    "Linear fork": fork(normal(1), total, total),
    "Strong fork": fork(normal(1), total, total, noise=0.1),
    "Curved fork": fork(normal(1), np.square, lambda z: 2 * np.cos(2 * z), noise=0.5),
    "Skewed fork": fork(skewed(1), total, total),
    "Fork with unequal spread": unequal_spread,
    "Fork with heavy tails": heavy_tails,
    "Mostly zeros": many_zeros,
    "Age drives two binary variables": age_drives_two,
    "Two rare outcomes": rare_outcomes,
    "A switch": switch,
    "Groups and a measurement": groups,
    "Three confounders, linear": fork(normal(3), total, total),
    "Three confounders, skewed": fork(skewed(3), total, total),
    "Three confounders, curved": fork(
        normal(3), lambda a, b, c: a * a + np.sin(2 * b) + c, lambda a, b, c: abs(a) + b * c + c * c
    ),
    "Sampling weights, 3 by 3 in 4 strata": survey(table(3, 4, 3.0)),
    "Sampling weights, 2 by 2 in 60 strata": survey(table(2, 60, 1.0)),
    "Sampling weights, linear fork": survey(fork(normal(1), total, total)),
}


def linked(link):
    """y is z, noise, and `link` of x's own noise, of z and of y's noise."""

    def family(rng, rows):
        z, x, noise = rng.normal(size=(3, rows))
        return {"x": z + x, "y": z + link(x, z, noise), "z": z}

    return family


def shifted_group(rng, rows):
    z, noise = rng.normal(size=(2, rows))
    x = coin(rng, z)
    return {"x": x, "y": z + 0.28 * x + noise, "z": z}


def sparse_copy(rng, rows):
    columns = table(3, rows // 5, 3.0)(rng, rows)
    return columns | {"y": np.where(rng.random(rows) < 0.2, columns["x"], columns["y"])}


def rising_ratings(rng, rows):
    z = rating(rng.normal(size=rows))
    x, noise = rng.normal(size=(2, rows))
    return {"x": rating(x + np.asarray(z) / 4), "y": rating(0.15 * x + noise), "z": z}


# At 500 rows, Fisher's z has a power of 80% against the first.
FALSE = {
    "Linear": linked(lambda x, z, noise: 0.1258 * x + noise),
    "U-shaped": linked(lambda x, z, noise: 0.2 * x * x + noise),
    "Sign changes with z": linked(lambda x, z, noise: 0.25 * x * np.sign(z) + noise),
    "Only the spread depends": linked(lambda x, z, noise: np.exp(0.2 * x) * noise),
    "A group shifts a measurement": shifted_group,
    "Sparse table": sparse_copy,
    "Ratings rise together": rising_ratings,
}
