"""Seeded samples in which `x` is independent of `y` given the other columns, or is not.

A family takes a generator and a number of rows, and gives columns by name.
"""

from dataclasses import replace
from itertools import combinations

import numpy as np

from cistore.data.coding.binning import quantile_bins
from cistore.data.counting.memory import Counts
from cistore.model.dataset import Dataset, Design, Measure, Scale, Units, ValueType, WeightKind
from cistore.model.statement import Statement


class Ordinal(np.ndarray):
    """Marks a column of integers as ordered."""


# These columns are no variables.
DESIGN = ("weight", "cluster", "time")


def dataset_of(columns) -> Dataset:
    """Floats are continuous, with NaN for a gap. A column `weight` holds sampling weights,
    `cluster` numbers clusters from 0, and `time` orders a series."""
    states, codes, measures, values = {}, {}, {}, {}
    for name, column in columns.items():
        if name in DESIGN:
            continue
        if column.dtype.kind == "f":
            states[name], cuts = quantile_bins(column, 4)
            bins = np.where(np.isnan(column), -1, np.searchsorted(cuts, column))
            codes[name], values[name] = bins.astype(np.int8), column
            measures[name] = Measure(Scale.CONTINUOUS, ValueType.NUMBER, True)
        else:
            codes[name] = np.asarray(column).astype(np.int16)
            states[name] = tuple(map(str, range(max(codes[name].max() + 1, 2))))
            measures[name] = Measure(
                Scale.ORDINAL if isinstance(column, Ordinal) else Scale.CATEGORICAL
            )
    dataset = Dataset(states, codes, measures=measures, values=values)
    if "weight" in columns:
        dataset = replace(dataset, weights=columns["weight"], weight_kind=WeightKind.SAMPLING)
    if "cluster" in columns or "time" in columns:
        design = Design("cluster" if "cluster" in columns else None, None, "time" in columns)
        clusters = columns.get("cluster", np.zeros(len(dataset), int))
        places = columns.get("time", np.arange(len(dataset)))
        dataset = replace(dataset, units=Units(design, clusters, places))
    return dataset


def question(columns):
    given = [name for name in columns if name not in ("x", "y", *DESIGN)]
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


def pension_age(rng, rows):
    age = rng.uniform(18, 90, rows).round()
    return {
        "x": coin(rng, 3.0 * (age >= 65) - 1.5),
        "y": coin(rng, 3.0 * (age >= 65) - 2),
        "age": age,
    }


def ages(rng, rows):
    return [rng.uniform(18, 90, rows).round()]


def days(rng, rows):
    return [rng.integers(3_650, size=rows).astype(float)]


def season(day):
    return np.sin(2 * np.pi * day / 365.25)


def binary_confounders(count, log_odds_ratio=0.0):
    def family(rng, rows):
        z = rng.random((count, rows)) < 0.5
        risk = 0.5 * (z.sum(axis=0) - count / 2)
        x = coin(rng, risk)
        y = coin(rng, risk + log_odds_ratio * x)
        return {"x": x, "y": y, **{f"z{i}": column for i, column in enumerate(z)}}

    return family


def joint_effects(size, numbers=0):
    """Each pair of six confounders adds a table of its own to both sides, and together those have
    a standard deviation of `size`. The first confounders are `numbers`, and the rest ratings."""

    def family(rng, rows):
        z = rng.normal(size=(6, rows)) + 0.5 * rng.normal(size=rows)
        given = [*z[:numbers], *map(rating, z[numbers:])]
        forms = [
            np.array([own, own**2 - 1, np.sin(2 * own)]) / 1.2
            if place < numbers
            else np.eye(5)[own].T
            for place, own in enumerate(given)
        ]
        shared = sum(
            ((rng.normal(size=(len(b), len(a))) @ a) * b).sum(axis=0)
            for a, b in combinations(forms, 2)
        )
        x, y = size * shared / shared.std() + rng.normal(size=(2, rows))
        return {"x": x, "y": y, **{f"z{i}": column for i, column in enumerate(given)}}

    return family


def cluster_numbers(rng, clusters, size=6):
    return np.repeat(np.arange(clusters), 1 + rng.poisson(size - 1, clusters))


def trial(rng, rows):
    """A treatment that is drawn for each patient, against a measurement at about six visits."""
    patient = cluster_numbers(rng, rows // 6)
    level, treated = rng.normal(size=rows)[patient], (rng.random(rows) < 0.5)[patient]
    return {"x": treated, "y": level + 0.7 * rng.normal(size=len(patient)), "cluster": patient}


def autoregressive(rng, rows, carried, count=2):
    """Each with a variance of 1, or if all is `carried`, a random walk."""
    from scipy.signal import lfilter

    noise = rng.normal(size=(count, rows))
    if carried < 1:
        noise[:, 1:] *= (1 - carried**2) ** 0.5
    return lfilter([1], [1, -carried], noise)


def two_series(carried, slope=0.0):
    def family(rng, rows):
        x, y = autoregressive(rng, rows, carried)
        return {"x": x, "y": y + slope * x, "time": np.arange(rows)}

    return family


def weekends(rng, rows):
    day = rng.integers(730, size=rows).astype(float)
    x, y = 1.2 * (day % 7 >= 5) + rng.normal(size=(2, rows))
    return {"x": x, "y": y, "day": day}


def coded(rows_a_code, size=1.0, others=0):
    """A number whose values each have an effect of that `size`, beside `others` that have none."""

    def family(rng, rows):
        code = rng.integers(rows // rows_a_code, size=rows)
        x, y = size * rng.normal(size=rows)[code] + rng.normal(size=(2, rows))
        flags = {f"z{i}": rng.random(rows) < 0.5 for i in range(others)}
        return {"x": x, "y": y, "code": code * 1.0, **flags}

    return family


def laboratories(rng, rows):
    """They are known by their numbers, and differ only in how precisely they measure."""
    lab = rng.integers(rows // 20, size=rows)
    x, y = rng.lognormal(0, 0.5, rows)[lab] * rng.normal(size=(2, rows))
    return {"x": x, "y": y, "lab": lab * 1.0}


def series_with_a_driver(rng, rows):
    z, x, y = autoregressive(rng, rows, 0.8, 3)
    return {"x": z + x, "y": np.abs(z) + y, "z": z, "time": np.arange(rows)}


def pairs(shift):
    def family(rng, rows):
        pair, after = np.divmod(np.arange(rows), 2)
        y = 2 * rng.normal(size=rows)[pair] + shift * after + 0.7 * rng.normal(size=rows)
        return {"x": after, "y": y, "cluster": pair}

    return family


def six_panels(rng, rows):
    unit = np.arange(rows) * 6 // rows
    y = 0.65 * rng.normal(size=6)[unit] + rng.normal(size=rows)
    return {"x": unit % 2, "y": y, "cluster": unit, "time": np.arange(rows)}


def of_size(family, rows):
    """The family with so many rows, however many are asked for."""
    return lambda rng, _: family(rng, rows)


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
    "A step at 65 drives two binary variables": pension_age,
    "A step at 65 in two numbers": fork(ages, lambda z: 2 * (z >= 65), lambda z: 2 * (z >= 65)),
    "A yearly season, given the day": fork(days, season, season),
    "An interaction of three": fork(
        normal(3), lambda a, b, c: a * b * c, lambda a, b, c: a * b * c
    ),
    "Ten linear confounders": fork(normal(10), total, total),
    "Twelve binary confounders": binary_confounders(12),
    "Faint joint effects of six ratings": joint_effects(0.2),
    "Faint joint effects of numbers and ratings": joint_effects(0.2, numbers=3),
    "A trial with six visits a patient": trial,
    "The same with ten patients": of_size(trial, 60),
    "Two AR(0.9) series": two_series(0.9),
    "Two random walks": two_series(1),
    "Weekends, given the day": weekends,
    "A postcode, given as a number": coded(10),
    "Matched threes, given as a number, and four more": coded(3, 0.5, others=4),
    "A spread for each laboratory, given as a number": laboratories,
    "Two series with a common driver": series_with_a_driver,
    "Before and after, in ten pairs": of_size(pairs(0), 20),
    "Six long series, of which three are treated": six_panels,
}


def linked(link):
    """y is z, noise, and `link` of x's own noise, of z and of y's noise."""

    def family(rng, rows):
        z, x, noise = rng.normal(size=(3, rows))
        return {"x": z + x, "y": z + link(x, z, noise), "z": z}

    return family


def correlated(r):
    def family(rng, rows):
        x, noise = rng.normal(size=(2, rows))
        return {"x": x, "y": r * x + (1 - r**2) ** 0.5 * noise}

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
    "Odds ratio 1.5, given twelve binary confounders, 2,000 rows": of_size(
        binary_confounders(12, np.log(1.5)), 2_000
    ),
    "Correlation 0.6, 30 rows": of_size(correlated(0.6), 30),
    "A shift in ten pairs": of_size(pairs(1.5), 20),
    "Slope 0.5 between AR(0.9) series, 400 rows": of_size(two_series(0.9, 0.5), 400),
}
