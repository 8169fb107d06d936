"""How often tests reject true statements, and false ones beside other programs' tests."""

import contextlib
import tempfile
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import samples
from held_out import HELD_OUT, TUNED_ON
from measure import dataset, header, on_all_cores, row
from peer_tests import PEERS, frame_of

from cistore.data.counting.memory import Counts
from cistore.formats.statements.syntax import parse_statement
from cistore.stats.choosing import gather_evidence, method_for

RUNS = 1_000
# Each number of rows, with its runs.
SIZES = {100: RUNS, 2_000: RUNS, 20_000: 200}
LIMITS = {0.05: 0.08, 0.001: 0.004}
POWER_RUNS, POWER_ROWS = 300, 500
PEER_RUNS, PEER_ROWS = 100, 2_000
FAMILIES = samples.TRUE | HELD_OUT | TUNED_ON
PEER_FAMILIES = (
    "Linear fork",
    "Curved fork",
    "A step at 65 drives two binary variables",
    "A step at 65 in two numbers",
    "A yearly season, given the day",
    "An interaction of three",
    "Ten linear confounders",
    "Twelve binary confounders",
    "A trial with six visits a patient",
    "Two AR(0.9) series",
    "A step at any of 10,000 values",
    "The larger of two",
    "Eight mixed confounders",
)
# The first variable is shuffled.
SHUFFLES = [
    ("NMES1988", "gender _||_ adl | age, chronic, employed, health, married, medicaid"),
    ("NMES1988", "gender _||_ chronic | adl, health, visits"),
    ("NMES1988", "hospital _||_ emergency | chronic, health"),
    ("bfi", "gender _||_ O1 | A1, A2"),
    ("agaricus-lepiota", "odor _||_ habitat | cap-color, population"),
    ("house-votes-84", "crime _||_ immigration | Class, mx-missile, el-salvador-aid"),
    ("flchain", "creatinine _||_ kappa | age, sex"),
    ("indo_rct", "rx _||_ outcome | risk, site"),
    ("birthwt", "smoke _||_ ptl | race, ftv"),
    ("nhefs", "qsmk _||_ wt82_71 | age, education, sex, wt71"),
]

real = cache(dataset)


def p_value(source, statement, method="auto") -> float:
    p = gather_evidence(source, [statement], [method_for(source, statement, method)])[0].p
    return 1.0 if p is None else p


def of_family(family, rows: int, runs: int, method: str = "auto"):
    drawn = (family(np.random.default_rng([rows, run]), rows) for run in range(runs))
    return np.array([p_value(*samples.question(columns), method) for columns in drawn])


def of_true(name: str, rows: int, method: str):
    return of_family(FAMILIES[name], rows, SIZES[rows], method)


def of_shuffles(name: str, text: str, method: str):
    statement, shuffled, data = parse_statement(text), text.split()[0], real(name)
    used = {v: data.codes[v] for v in statement.variables}
    data = replace(data, codes=used, states={v: data.states[v] for v in used})
    found = []
    for run in range(RUNS):
        other = data.take(np.random.default_rng(run).permutation(len(data)))
        codes = data.codes | {shuffled: other.codes[shuffled]}
        values = data.values | {v: other.values[v] for v in other.values if v == shuffled}
        found.append(p_value(Counts(replace(data, codes=codes, values=values)), statement, method))
    return np.array(found)


def rates(p) -> str:
    """The targets are for 1,000 runs, as fewer cannot show a rate of 0.4%."""
    missed = len(p) >= RUNS and any((p < level).mean() > most for level, most in LIMITS.items())
    return ", ".join(f"{100 * (p < level).mean():.1f}" for level in LIMITS) + " (missed)" * missed


def calibration():
    """Of 1,000 true statements, or 200 of 20,000 rows, the percent rejected at 0.05 and 0.001."""
    jobs = [(name, rows, "auto") for name in FAMILIES for rows in SIZES]
    found = dict(zip(jobs, on_all_cores(of_true, jobs), strict=True))
    header("Generated", *(f"{rows:,} rows" for rows in SIZES))
    for name in FAMILIES:
        row(
            name + " (not tuned on)" * (name in HELD_OUT),
            *(rates(found[name, rows, "auto"]) for rows in SIZES),
        )
    print()
    methods = ("auto", "g", "chi2")
    jobs = [(*shuffle, method) for shuffle in SHUFFLES for method in methods]
    shuffled = dict(zip(jobs, on_all_cores(of_shuffles, jobs), strict=True))
    header("Data", "Statement, with its first variable shuffled", *methods)
    for name, text in SHUFFLES:
        shown = "`" + text.replace("|", "\\|") + "`"
        row(name, shown, *(rates(shuffled[name, text, method]) for method in methods))
    false_rejections = [(p < 0.05).mean() for p in found.values()]
    false_rejections += [(p < 0.05).mean() for job, p in shuffled.items() if job[2] == "auto"]
    print()
    plot(false_rejections, power())


def rejected_by(tool: str, family, rows: int, runs: int):
    """The share at 0.05, or None if the tool is not installed."""
    if tool == "cistore":
        return (of_family(family, rows, runs) < 0.05).mean()
    drawn = (family(np.random.default_rng([rows, run]), rows) for run in range(runs))
    frames = [
        frame_of(columns).drop(columns=[*samples.DESIGN], errors="ignore") for columns in drawn
    ]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        p = PEERS[tool](frames)
    return None if p is None else (p < 0.05).mean()


def power_of(name: str, tool: str):
    return rejected_by(tool, samples.FALSE[name], POWER_ROWS, POWER_RUNS)


def false_rejections_of(name: str, tool: str):
    return rejected_by(tool, FAMILIES[name], PEER_ROWS, PEER_RUNS)


def peers_on_true():
    """Of 100 true statements on 2,000 rows, those that each tool rejects at 0.05. The peers take
    no clusters, series or sampling weights."""
    tools = ("cistore", *PEERS)
    jobs = [(name, tool) for name in PEER_FAMILIES for tool in tools]
    shares = dict(zip(jobs, on_all_cores(false_rejections_of, jobs), strict=True))
    header("True statement", *tools)
    for name in PEER_FAMILIES:
        row(name, *("" if shares[name, t] is None else f"{shares[name, t]:.0%}" for t in tools))


def power():
    """The share of false statements that each tool rejects at 0.05, on the same samples."""
    tools = ("cistore", *PEERS)
    jobs = [(name, tool) for name in samples.FALSE for tool in tools]
    shares = dict(zip(jobs, on_all_cores(power_of, jobs), strict=True))
    header("False statement", *tools)
    found = {}
    for name in samples.FALSE:
        found[name] = {t: shares[name, t] for t in tools if shares[name, t] is not None}
        row(name, *(f"{found[name][t]:.0%}" if t in found[name] else "" for t in tools))
    return found


def plot(false_rejections, found) -> None:
    if not find_spec("matplotlib"):
        print("\nThe plot needs matplotlib.")
        return
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[2, 3])
    percents = 100 * np.array(false_rejections)
    left.hist(percents, np.arange(0, percents.max() + 1, 0.5), color="#4a6785")
    left.axvline(5, color="black", linewidth=1, linestyle=":")
    left.set(title="True statements", xlabel="Rejected at 0.05 (%)", ylabel="Settings")
    styles = {
        "cistore": ("o", "#4a6785"),
        "bnlearn": ("x", "#b5482a"),
        "RCoT": ("+", "#3c7a3c"),
        "GCM": ("1", "#7a5aa0"),
    }
    for tool, (marker, colour) in styles.items():
        own = {name: 100 * powers[tool] for name, powers in found.items() if tool in powers}
        right.plot(own.values(), own.keys(), marker, color=colour, label=tool, markersize=8)
    right.set(title="False statements, 500 rows", xlabel="Rejected at 0.05 (%)", xlim=(0, 100))
    right.invert_yaxis()
    right.grid(axis="y", linewidth=0.4)
    figure.legend(frameon=False, loc="outside right center")
    figure.savefig(Path(__file__).parents[1] / "docs/calibration.png", dpi=110)
