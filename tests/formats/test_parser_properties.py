"""Writing then reading changes nothing, and damaged input gives a CistoreError and nothing else."""

import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, empty
from damage import SAMPLES, damaged, read_without_storing
from hypothesis import given
from hypothesis import strategies as st

from cistore import CistoreError, InputError
from cistore.files import write_text
from cistore.formats.data_csv import write_data_csv
from cistore.formats.graphs import dot, pictures
from cistore.formats.networks import bif, cpt_csv, xmlbif
from cistore.formats.statements import lists as statements
from cistore.model.cpt import Cpt, Network
from cistore.model.dataset import Dataset
from cistore.model.graph import Graph
from cistore.model.names import clean
from cistore.model.statement import Statement

AWKWARD = [
    *"ab1 ,;|(){}[]\"'#=:\\/*-+@<>&%_.\t\n\r\x1b天⊥∅“",
    *("_||_", "->", "p(", "I", "stable", "node", "table", "p"),
]
names = (
    st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=4)
    .map("".join)
    .filter(str.strip)
    .map(clean)
)


def distinct(least, most):
    return st.lists(names, min_size=least, max_size=most, unique_by=str.casefold)


@given(distinct(4, 4), st.booleans())
def test_statements(variables, stable):
    a, b, c, d = variables
    written = [Statement.of([a], [b, c], [d], stable=stable), Statement.of([d], [a])]
    lines = "".join(statements.write_statements(variables, written)).splitlines()
    table = statements.read_statements(lines, "m").table
    assert (list(table.names), set(table)) == (variables, set(written))
    question = Statement.of([a], [b], context=[(c, d)])
    assert statements.read_questions([str(question)], "m", variables) == [question]


@pytest.mark.parametrize("write", [dot.write_dagitty, pictures.draw_graph])
@given(variables=distinct(4, 4), directed=st.booleans())
def test_graphs(write, variables, directed):
    a, b, c, _ = variables
    graph = Graph(tuple(variables), ((a, b), (c, b)), directed, frozenset([a] * directed))
    try:
        write_text(Path("g.dot"), write(graph), gzipped=False)
    except InputError:
        assert "\r" in "".join(variables)
        return
    again = read_without_storing(Path("g.dot"))
    edges = set if directed else lambda pairs: set(map(frozenset, pairs))
    assert (again.nodes, again.latent, again.directed) == (graph.nodes, graph.latent, directed)
    assert edges(again.edges) == edges(graph.edges)


@pytest.mark.parametrize(
    ("file", "write"),
    [
        ("n.bif", bif.write_bif),
        ("n.xml", xmlbif.write_xmlbif),
        ("n.csv", lambda network: cpt_csv.write_cpt_csv(network, ",")),
    ],
)
@given(variables=distinct(3, 3), states=distinct(1, 3), seed=st.integers(0, 99))
def test_networks(file, write, variables, states, seed):
    generator, size = np.random.default_rng(seed), len(states)
    cpts = {
        name: Cpt(name, tuple(variables[:i]), generator.dirichlet(np.ones(size), (size,) * i))
        for i, name in enumerate(variables)
    }
    network = Network(dict.fromkeys(variables, tuple(states)), cpts)
    try:
        write_text(Path(file), write(network), gzipped=False)
    except InputError as refusal:
        assert "cannot hold" in str(refusal)
        return
    again = read_without_storing(Path(file))
    assert again.states == network.states
    for name, cpt in cpts.items():
        assert (again.cpts[name].parents, again.cpts[name].table.tolist()) == (
            cpt.parents,
            cpt.table.tolist(),
        )


@given(variables=distinct(2, 2), states=distinct(2, 3))
def test_data(_memory_store, variables, states):
    codes = np.arange(6) % len(states)
    dataset = Dataset(dict.fromkeys(variables, tuple(states)), dict.fromkeys(variables, codes))
    write_text(Path("d.csv"), write_data_csv(dataset, ","), gzipped=False)
    _memory_store.load("d.csv", kind="data", header=True, columns=variables, exact_states=True)
    rows = _memory_store.sql("FROM d")
    empty(_memory_store)
    assert rows == [dict.fromkeys(variables, states[code]) for code in codes]


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_raise_only_cistore_errors(name):
    rng, refused, path = random.Random(name), 0, Path(name)
    path.write_bytes(SAMPLES[name])
    assert read_without_storing(path) is not None
    for _ in range(250):
        path.write_bytes(damaged(rng, SAMPLES[name]))
        try:
            read_without_storing(path)
        except CistoreError:
            refused += 1
    assert refused > 10


def test_damaged_data_raises_only_cistore_errors(store):
    rng, loaded = random.Random(0), 0
    sample = b"".join((EXAMPLES / "commute.csv").read_bytes().splitlines(keepends=True)[:30])
    for _ in range(40):
        Path("d.csv").write_bytes(damaged(rng, sample))
        with suppress(CistoreError):
            loaded += bool(store.load("d.csv", replace=True))
    assert 0 < loaded < 40
