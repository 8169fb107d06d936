"""The files from which the release of format 2 loaded part of fixtures/format2-faults.duckdb.gz."""

import random
from pathlib import Path

import pandas as pd


def write_sources():
    rng = random.Random(0)
    rows = []
    for number in range(400):
        hours, is_gap = 40 + rng.randrange(-20, 21), number % 20 == 0
        pay = hours * 1.2345678901 + rng.random()
        rows.append([-9 if is_gap else hours, pay, rng.choice("ab"), rng.choice("xy")])
    frame = pd.DataFrame(rows, columns=["hours", "pay", "site", "shift"])
    frame.to_csv("work.csv", index=False)
    pd.concat([frame[:10][["site", "shift"]]] * 20).to_parquet("joined.parquet")
    frame.to_parquet("there.parquet", index=False)
    Path("mag.dagitty").write_text("mag { x -> y  z }")
    Path("open.dagitty").write_text("pdag { a -> x  b -> x  a -> y  b -> y  x -- y }")
