"""How often a 95% interval covers the truth."""

import numpy as np
import samples
from measure import header, on_all_cores, row
from samples import autoregressive, cluster_numbers, coin

from cistore.stats.estimation import adjusted_estimate
from cistore.stats.testing import Rules, run_tests

RUNS = 1_000
SIZES = (200, 2_000)
LOG_ODDS_RATIO = np.log(2)


def in_strata(strata):
    def family(rng, rows):
        z = rng.integers(strata, size=rows)
        x = coin(rng, z / strata - 0.5)
        return {"x": x, "y": coin(rng, z / strata - 1 + LOG_ODDS_RATIO * x), "z": z}

    return family


def given_a_number(rng, rows):
    z = rng.normal(size=rows)
    x = coin(rng, z)
    return {"x": x, "y": coin(rng, z + LOG_ODDS_RATIO * x), "z": z}


def risks_in_clusters(rng, rows):
    """The risks average 1/3 and 1/2."""
    cluster = cluster_numbers(rng, rows // 6)
    x, frailty = (rng.random(rows) < 0.5)[cluster], rng.uniform(-0.3, 0.3, rows)[cluster]
    y = rng.random(len(x)) < np.where(x, 1 / 2, 1 / 3) + frailty
    return {"x": x, "y": y, "cluster": cluster}


def related(noise):
    """x and y have a partial correlation of 0.6, and a slope of 0.75. `noise` gives three
    independent columns of equal variance, and any columns of the design."""

    def family(rng, rows):
        (z, x, y), design = noise(rng, rows)
        return {"x": z + x, "y": z + 0.75 * x + y, "z": z, **design}

    return family


def normal(rng, rows):
    return rng.normal(size=(3, rows)), {}


def skewed(rng, rows):
    return rng.gamma(2, size=(3, rows)), {}


def clustered(rng, rows):
    cluster = cluster_numbers(rng, rows // 6)
    shared = rng.normal(size=(3, rows))[:, cluster]
    return shared + rng.normal(size=shared.shape), {"cluster": cluster}


def in_series(rng, rows):
    return autoregressive(rng, rows, 0.7, 3), {"time": np.arange(rows)}


def treatment(confounding, in_clusters=False):
    """It adds 0.75, and the spread is larger under it."""

    def family(rng, rows):
        cluster = cluster_numbers(rng, rows // 6) if in_clusters else np.arange(rows)
        z, level = rng.normal(size=(2, rows))
        x = coin(rng, confounding(z))
        y = (confounding(z) + 0.75 * x + level)[cluster]
        y += (1 + x[cluster]) * rng.normal(size=len(y))
        design = {"cluster": cluster} if in_clusters else {}
        return {"x": x[cluster], "y": y, "z": z[cluster], **design}

    return family


def varying_effect(rng, rows):
    z, noise = rng.normal(size=(2, rows))
    x = coin(rng, 1.5 * z - 1.5)
    return {"x": x, "y": x * (0.75 + z) + z + noise, "z": z}


def treated_panels(rng, rows):
    """Eight long series, of which every other is treated."""
    unit = np.arange(rows) * 8 // rows
    y = 0.75 * (unit % 2) + 0.6 * rng.normal(size=8)[unit] + rng.normal(size=rows)
    return {"x": unit % 2, "y": y, "cluster": unit, "time": np.arange(rows)}


def of_test(source, statement):
    (test,) = run_tests(source, [statement], Rules())
    return test.estimate_low, test.estimate_high


def of_audit(source, statement):
    estimate = adjusted_estimate(source, "x", "y", statement.given)
    return estimate.low, estimate.high


CASES = {
    "Odds ratio, 4 strata": (in_strata(4), of_test, 2),
    "Odds ratio, 40 strata": (in_strata(40), of_test, 2),
    "Odds ratio, given a number": (given_a_number, of_test, 2),
    "Odds ratio, sampling weights": (samples.survey(in_strata(4)), of_test, 2),
    "Odds ratio, clusters": (risks_in_clusters, of_test, 2),
    "Correlation": (related(normal), of_test, 0.6),
    "Correlation, skewed": (related(skewed), of_test, 0.6),
    "Correlation, clusters": (related(clustered), of_test, 0.6),
    "Correlation, series": (related(in_series), of_test, 0.6),
    "Audit, a slope": (related(skewed), of_audit, 0.75),
    "Audit, a slope in clusters": (related(clustered), of_audit, 0.75),
    "Audit, a slope in a series": (related(in_series), of_audit, 0.75),
    "Audit, a treatment": (treatment(lambda z: z), of_audit, 0.75),
    "Audit, curved confounding": (treatment(lambda z: z * z - 1), of_audit, 0.75),
    "Audit, a treatment of clusters": (treatment(lambda z: z, True), of_audit, 0.75),
    "Audit, an effect that varies": (varying_effect, of_audit, 0.75),
    "Audit, eight long series": (treated_panels, of_audit, 0.75),
}


def covered(name: str, rows: int, runs: int = RUNS) -> float:
    family, interval, truth = CASES[name]
    drawn = (family(np.random.default_rng([rows, run]), rows) for run in range(runs))
    intervals = [interval(*samples.question(columns)) for columns in drawn]
    return float(np.mean([low <= truth <= high for low, high in intervals]))


def coverage():
    """Of 1,000 intervals, the percent that cover the truth."""
    jobs = [(name, rows) for name in CASES for rows in SIZES]
    shares = dict(zip(jobs, on_all_cores(covered, jobs), strict=True))
    header("Estimate", *(f"{rows:,} rows" for rows in SIZES))
    for name in CASES:
        row(name, *(f"{100 * shares[name, rows]:.1f}" for rows in SIZES))
