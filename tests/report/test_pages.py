"""The reports as files, and results as a notebook shows them."""

from pathlib import Path

import pandas as pd
import pytest
from conftest import EXAMPLES

from cistore import InputError


@pytest.mark.parametrize(
    "example", ["commute.bif", "commute.csv", "figure1.csv", "sensors.ci", "trial.dagitty"]
)
def test_every_kind_has_a_page_which_changes_nothing(store, example):
    before = store.load(EXAMPLES / example, "s").summary
    store.export("s", "r.html")
    assert f"{before.variables} variables" in Path("r.html").read_text("utf-8")
    assert store.list() == [before]


def test_a_page_tells_what_was_left_out_and_holds_no_rows(store):
    frame = pd.read_csv(EXAMPLES / "exercise.csv")
    store.load(frame.assign(name=[f"person{i}" for i in frame.index]), "d")
    store.learn("d")
    store.export("d", "r.html")
    text = Path("r.html").read_text("utf-8")
    assert ("left out" in text, "person" in text) == (True, False)


def test_a_report_that_would_overwrite_a_file_is_refused_before_the_work(store, write):
    write("r.html", "mine")
    with pytest.raises(InputError, match="exists already"):
        store.analyze(EXAMPLES / "commute.csv", report="r.html")
    assert store.list() == []


def test_results_have_a_short_repr_html_and_flat_records(store):
    store.add("m", '"<b>" _||_ c', "not: c _||_ d")
    for result in (
        store.analyze(EXAMPLES / "commute.csv"),
        store.audit("commute", exposure="mode", outcome="late"),
        store.closure("m"),
        store.compare("m", "commute"),
        store.conflicts("m", "commute"),
        store.csi("commute"),
        store.implies("m", "c _||_ d", explain=True),
        store.implies("m", ['"<b>" _||_ c'] * 50),
        store.infer("commute", each=True),
        store.learn("commute"),
        store.prune("m"),
        store.show("m"),
        store.test("commute", against="commute"),
    ):
        assert len(repr(result)) < 200
        assert "<b>" not in result._repr_html_()
        kinds = {type(value) for record in result.to_records() for value in record.values()}
        assert kinds <= {str, int, float, bool, type(None)}
    records = store.infer("commute", "late").to_records()
    assert pd.DataFrame(records)["probability"].sum() == pytest.approx(1)
