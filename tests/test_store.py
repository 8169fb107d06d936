"""The Store as a Python caller meets it."""

import doctest
import inspect
import pickle
import shutil
import subprocess
import sys

import pytest
from conftest import EXAMPLES

import cistore
from cistore import InputError, Store

METHODS = sorted({name for name in vars(Store) if not name.startswith("_")} - {"close"})


@pytest.mark.parametrize("name", METHODS)
def test_each_method_has_named_options_and_an_example_that_runs(store, name):
    method = getattr(Store, name)
    kinds = {one.kind for one in inspect.signature(method).parameters.values()}
    assert name == "query" or inspect.Parameter.VAR_KEYWORD not in kinds
    shutil.copytree(EXAMPLES, "examples")
    store = cistore.open("s.duckdb") if name == "compact" else store
    store.load("examples/commute.bif", "town")
    store.load("examples/sensors.ci")
    example = doctest.DocTestParser().get_doctest(method.__doc__, {"store": store}, name, None, 0)
    result = doctest.DocTestRunner().run(example)
    assert (result.failed, result.attempted > 0) == (0, True)


def test_an_error_spells_an_option_as_its_caller_would(store, cli, write):
    write("m.ci", "a _||_ b")
    store.add("m", "x _||_ y")
    cli("add", "m", "x _||_ y")
    assert "pass --replace to" in cli("load", "m.ci").err
    with pytest.raises(InputError, match="pass replace=True to"):
        store.load("m.ci")


def test_a_bad_level_is_refused_by_every_method_of_learning(store):
    store.load(EXAMPLES / "commute.csv")
    with pytest.raises(InputError, match="alpha="):
        store.learn("commute", alpha=7)


def test_results_show_themselves_after_pickling_in_a_process_with_no_store(store):
    store.load(EXAMPLES / "commute.bif")
    results = [
        store.implies("commute", "day _||_ weather"),
        store.infer("commute", "late"),
        store.infer("commute", each=True),
        store.csi("commute"),
        store.sql("SELECT 1"),
        store.analyze(EXAMPLES / "commute.csv", "trips"),
        store.test("trips", "day _||_ weather"),
    ]
    script = "import pickle, sys; print(ascii(pickle.load(sys.stdin.buffer)))"
    run = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(results), capture_output=True
    )
    assert run.stdout.decode().strip() == ascii(results), run.stderr
