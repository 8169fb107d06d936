"""An option either acts or is refused."""

import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES

from cistore import InputError


@pytest.mark.parametrize(
    "command",
    [
        "load commute.csv --name new --sheet 2",
        "load trial.dagitty --skip 1",
        "load rows.parquet --delimiter ;",
        "load rows.parquet --no-header",
        "load rows.parquet --encoding cp1252",
        "load rows.parquet --in-place --delimiter ;",
        "load rows.parquet --in-place --as graph",
        "learn commute --graph town --alpha 0.1",
        "learn commute --method exhaustive --seed 1",
        "implies town day_||_late --encoding cp1252",
        "export town t.bif --all",
        "export town t.dot --cpts",
        "export town t.dot --moral --cpdag",
        "export town t.dot --tree late --around late",
        "csi town --tolerance 0.1 --replace",
        "conflicts town --replace",
        "audit town --exposure mode --outcome late --alpha 0.1",
        "prune town --undo --timeout 5",
    ],
)
def test_an_option_with_no_effect_is_named(cli, command):
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    pd.read_csv("commute.csv").to_parquet("rows.parquet")
    if not command.startswith("load"):
        cli("load", "commute.bif", "--name", "town")
        cli("load", "commute.csv")
    run = cli(*command.split())
    last = [word for word in command.split() if word.startswith("--")][-1]
    assert (run.status, last.replace("no-", "") in run.err) == (2, True), run


@pytest.mark.parametrize("option", [{"kind": "graph"}, {"skip": 1}, {"encoding": "cp1252"}])
def test_a_frame_refuses_what_applies_to_files(store, option):
    with pytest.raises(InputError, match=f"{next(iter(option))}="):
        store.load(pd.read_csv(EXAMPLES / "commute.csv"), "f", **option)


def test_alpha_decides_which_arcs_stay(store):
    # Pearson's statistic is 12.1 on one degree of freedom, so p is 0.0005.
    cells = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [270, 230, 215, 285], axis=0)
    store.load(pd.DataFrame(cells, columns=["a", "b"]), "d")
    assert [len(store.learn("d", alpha=alpha).arcs) for alpha in (None, 1e-3, 1e-5)] == [1, 1, 0]
