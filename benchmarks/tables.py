"""How well learned tables predict rows that were held out, and an effect in a real trial."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import DATASETS, Skipped, dataset, header, in_r, on_all_cores, row

import cistore
from cistore.data.counting.memory import Counts
from cistore.learning.network import learn

HELD_OUT = """
data <- read.csv(arguments[1], colClasses = "factor")
training <- seq_len(as.integer(arguments[2]))
fit <- bn.fit(hc(data[training, ]), data[training, ], method = "bayes")
cat(logLik(fit, data[-training, ]) / (nrow(data) - length(training)))
"""
_SPLITS = 10
_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS = 100, 10_000, 40


def _held_out(name: str, seed: int):
    import pandas as pd

    data = dataset(name)
    cases = np.arange(len(data))
    if data.weights is not None:
        cases = np.repeat(cases, data.weights.astype(int) if data.weight_kind == "count" else 1)
    data = replace(data, weights=None, weight_name=None, units=None)
    cases = cases[np.all([codes[cases] >= 0 for codes in data.codes.values()], axis=0)]
    cases = np.random.default_rng(seed).permutation(cases)[:_MOST_ROWS]
    varying = [v for v, codes in data.codes.items() if len(set(codes[cases])) > 1][:_MOST_COLUMNS]
    if len(cases) < _FEWEST_ROWS:
        return None
    kept = {
        key: {v: own[v] for v in varying if v in own}
        for key, own in vars(data).items()
        if key in ("states", "codes", "values")
    }
    data, training = replace(data, **kept).take(cases), len(cases) * 4 // 5
    network = learn(Counts(data.take(np.arange(training))))
    ours = sum(
        np.log(cpt.table[tuple(data.codes[v][training:] for v in (*cpt.parents, name))]).mean()
        for name, cpt in network.cpts.items()
    )
    pd.DataFrame({f"v{i}": codes for i, codes in enumerate(data.codes.values())}).to_csv(
        f"{name}-{seed}.csv", index=False
    )
    run = in_r(HELD_OUT, f"{name}-{seed}.csv", training)
    return len(cases), len(varying), ours, float(run.result) if run else np.nan


def held_out_rows():
    """Each real data set's complete rows, up to 10,000, and its first 40 columns. A fifth of the
    rows is held out, in each of ten splits. The figures are their mean log-likelihood, on the same
    bins, and the gain has its standard error over the splits."""
    if not (names := sorted(path.name.partition(".")[0] for path in DATASETS.glob("*"))):
        raise Skipped("CISTORE_DATASETS has no data sets")
    header("Data", "Rows", "Columns", "cistore", "hc with its Bayesian fit", "Gain")
    for name in names:
        runs = on_all_cores(_held_out, [(name, seed) for seed in range(_SPLITS)])
        if all(runs):
            rows, columns, ours, theirs = np.transpose(runs)
            gains = ours - theirs
            gain = f"{gains.mean():.3f} ± {gains.std(ddof=1) / _SPLITS**0.5:.3f}"
            means = (f"{own.mean():.3f}" for own in (ours, theirs))
            row(name, f"{rows[0]:,.0f}", f"{columns[0]:.0f}", *means, gain)


def colon():
    """The risk of death under Lev+5FU less that under observation, in the colon cancer trial."""
    import pandas as pd
    import statsmodels.formula.api as smf

    if not (file := Path(DATASETS, "colon.csv")).exists():
        raise Skipped("colon is not in CISTORE_DATASETS")
    causes = ["rx", "age", "sex", "nodes", "extent", "differ", "obstruct"]
    with cistore.open() as store:
        store.load(file, where="etype=2", columns=[*causes, "status"])
        store.add("trial", f"{', '.join(causes)} -> status")
        store.learn("colon", graph="trial")
        ours = [
            store.infer("colon", "status", do={"rx": arm}).rows[1].probability
            for arm in ("Lev+5FU", "Obs")
        ]
    rows = pd.read_csv(file).query("etype == 2").dropna(subset=causes)
    fit = smf.logit(f"status ~ {' + '.join(causes)}", rows).fit(disp=False)
    theirs = [fit.predict(rows.assign(rx=arm)).mean() for arm in ("Lev+5FU", "Obs")]
    header("cistore's tables", "Logistic standardisation")
    row(*(f"{100 * (treated - control):.1f} points" for treated, control in (ours, theirs)))
