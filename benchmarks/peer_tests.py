"""The p-values that other programs give for x against y, given the other columns of each frame."""

import warnings
from importlib.util import find_spec

import numpy as np
from measure import in_r

BNLEARN = """
data <- read.csv(arguments[1])
for (name in strsplit(arguments[3], ",")[[1]]) data[[name]] <- factor(data[[name]])
given <- setdiff(names(data), c("run", "row", "x", "y"))
set.seed(0)
test <- function(d) {
  d <- droplevels(d[c("x", "y", given)])
  for (name in names(d)) if (is.integer(d[[name]])) d[[name]] <- as.numeric(d[[name]])
  run <- function() if (length(given)) ci.test("x", "y", given, d, arguments[2])
    else ci.test("x", "y", data = d, test = arguments[2])
  tryCatch(run()$p.value, error = function(error) 1)
}
cat(sapply(split(data, data$run), test))
"""


def frame_of(columns):
    import pandas as pd

    return pd.DataFrame({name: np.asarray(column) * 1 for name, column in columns.items()})


def discrete_columns(frame) -> list[str]:
    return [name for name in frame if frame[name].dtype.kind != "f"]


def bnlearn(frames):
    """Its test for columns of these kinds. All are linear in a measurement."""
    import pandas as pd

    discrete = discrete_columns(frames[0])
    test = "mc-mi" if len(discrete) == len(frames[0].columns) else "mi-cg" if discrete else "cor"
    pd.concat(frames, keys=range(len(frames)), names=["run", "row"]).to_csv("samples.csv")
    run = in_r(BNLEARN, "samples.csv", test, ",".join(discrete))
    return run and np.array(run.result.split(), float)


def rcot(frames):
    """causal-learn's kernel test on random Fourier features (Strobl, Zhang and Visweswaran)."""
    if not find_spec("causallearn"):
        return None
    from causallearn.utils.cit import CIT

    def p_value(frame) -> float:
        rest = [name for name in frame if name not in ("x", "y")]
        test = CIT(frame[["x", "y", *rest]].to_numpy(float), "rcit", rcit=False)
        return test(0, 1, range(2, 2 + len(rest)))

    np.random.seed(0)
    with warnings.catch_warnings(action="ignore"):
        return np.nan_to_num([*map(p_value, frames)], nan=1)


def boosted_gcm(frames):
    """The generalised covariance measure (Shah and Peters) on scikit-learn's boosted trees."""
    if not find_spec("sklearn"):
        return None
    from scipy.special import ndtr
    from sklearn.ensemble import HistGradientBoostingRegressor

    def residuals(frame, name):
        given, values = frame.drop(columns=["x", "y"]), frame[name].to_numpy(float)
        if given.columns.empty:
            return values - values.mean()
        trees = HistGradientBoostingRegressor(max_depth=3, early_stopping=False)
        return values - trees.fit(given, values).predict(given)

    def p_value(frame) -> float:
        products = residuals(frame, "x") * residuals(frame, "y")
        return 2 * ndtr(-abs(products.mean()) * len(frame) ** 0.5 / (products.std() or np.inf))

    return np.array([*map(p_value, frames)])


PEERS = {"bnlearn": bnlearn, "RCoT": rcot, "GCM": boosted_gcm}
