"""Families of true statements that were written after the tests. No test was tuned on those
that are `HELD_OUT`."""

import numpy as np
from samples import autoregressive, cluster_numbers, coin, fork, normal, rating, survey


def step_anywhere(rng, rows):
    z, cut = rng.uniform(0, 10_000, rows).round(), rng.uniform(1_000, 9_000)
    x, y = 1.5 * (z > cut) + rng.normal(size=(2, rows))
    return {"x": x, "y": y, "z": z}


def tax_bands(rng, rows):
    income = rng.lognormal(10, 0.7, rows)
    band = np.digitize(income, [12_000, 30_000, 70_000])
    return {"x": coin(rng, band - 1.5), "y": 0.8 * band + rng.normal(size=rows), "income": income}


def counts_with_exposure(rng, rows):
    size, urban = rng.lognormal(size=rows), rng.random(rows) < 0.4
    x, y = rng.poisson(size * (1 + urban), (2, rows)).astype(float)
    return {"x": x, "y": y, "size": size, "urban": urban}


def eight_mixed(rng, rows):
    numbers, flags = rng.normal(size=(4, rows)), rng.random((4, rows)) < 0.3
    risk = 0.4 * numbers.sum(axis=0) + 0.6 * flags.sum(axis=0) - 1
    given = {f"z{i}": column for i, column in enumerate([*numbers, *flags])}
    return {"x": coin(rng, risk), "y": np.exp(risk / 2) * rng.gamma(3, size=rows), **given}


def six_ratings(rng, rows):
    z = [rating(own) for own in rng.normal(size=(6, rows))]
    level = sum(np.asarray(own) - 2 for own in z) / 3
    x, y = (rating(level + rng.normal(size=rows)) for _ in "xy")
    return {"x": x, "y": y, **{f"z{i}": own for i, own in enumerate(z)}}


def schools(rng, rows):
    """Their sizes vary tenfold, and each has a level of its own in both variables."""
    school = np.repeat(np.arange(30), np.ceil(rng.lognormal(0, 0.7, 30) * rows / 38).astype(int))
    x, y = 0.6 * rng.normal(size=(2, 30))[:, school] + rng.normal(size=(2, len(school)))
    return {"x": x, "y": y, "cluster": school}


def households(rng, rows):
    home = cluster_numbers(rng, rows // 3, 3)
    wealth, x, y = rng.normal(size=(3, rows))[:, home]
    return {
        "x": coin(rng, wealth + 2 * x),
        "y": coin(rng, wealth + 2 * y),
        "z": wealth,
        "cluster": home,
    }


def growth_curves(rng, rows):
    child = cluster_numbers(rng, rows // 5, 5)
    age = rng.uniform(0, 10, len(child))
    x, y = (1 + 0.3 * rng.normal(size=(2, rows))[:, child]) * age + rng.normal(size=(2, len(age)))
    return {"x": x, "y": y, "age": age, "cluster": child}


def moving_averages(rng, rows):
    x, y = (np.convolve(own, np.ones(12), "valid") for own in rng.normal(size=(2, rows + 11)))
    return {"x": x, "y": y, "time": np.arange(rows)}


def spells(rng, rows):
    x, y = (rng.random((2, rows)) < 0.08).cumsum(axis=1) % 2
    return {"x": x, "y": y, "time": np.arange(rows)}


def few_long_series(rng, rows):
    x, y = np.hstack([autoregressive(rng, rows // 4, 0.7) for _ in range(4)])
    return {"x": x, "y": y, "cluster": np.arange(len(x)) // (rows // 4), "time": np.arange(len(x))}


TUNED_ON = {"Sampling weights, a step": survey(step_anywhere)}
HELD_OUT = {
    "A step at any of 10,000 values": step_anywhere,
    "Three tax bands": tax_bands,
    "The larger of two": fork(normal(2), np.maximum, np.maximum, noise=0.5),
    "A ratio": fork(
        lambda rng, rows: rng.lognormal(0, 0.5, (2, rows)), np.divide, np.divide, noise=0.5
    ),
    "Counts, given an exposure": counts_with_exposure,
    "Eight mixed confounders": eight_mixed,
    "Six ratings as confounders": six_ratings,
    "Thirty uneven schools": schools,
    "Households, two binary variables": households,
    "Growth curves": growth_curves,
    "Two moving averages": moving_averages,
    "Two series of spells": spells,
    "Four long series": few_long_series,
}
