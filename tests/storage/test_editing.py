"""Adding and removing statements."""

import pytest

from cistore import InputError


def texts(store):
    return [one.statement for one in store.show("m").statements]


def test_a_mistyped_variable_goes_with_its_statement(store):
    store.add("m", "a _||_ b | c")
    store.add("m", "a _||_ typo")
    assert store.implies("m", "stable: a _||_ b | c").answer == "not implied"
    assert "typo" in store.remove("m", "a _||_ typo").notes[0]
    assert list(store.show("m").states) == ["a", "b", "c"]
    assert store.implies("m", "stable: a _||_ b | c").answer == "implied"


def test_later_statements_keep_their_meaning_when_a_variable_goes(store):
    for text in ("a _||_ typo, oops", "b _||_ c | a", "not: d _||_ b"):
        store.add("m", text)
    store.remove("m", "a _||_ typo, oops")
    assert texts(store) == ["b _||_ c | a", "not: b _||_ d"]
    assert store.check().problems == []


def test_a_removed_statement_can_still_be_asked_and_added_again(store):
    store.add("m", "a _||_ b")
    store.remove("m", "a _||_ b")
    assert store.implies("m", "a _||_ b", explain=True).answer == "not implied"
    with pytest.raises(InputError, match="not stored"):
        store.remove("m", "a _||_ b")
    store.add("m", "a _||_ b")
    assert store.implies("m", "a _||_ b").answer == "implied"


@pytest.mark.parametrize("declaration", ["variables: a, b, c", "variables only: a, b, c"])
def test_a_declared_variable_stays(store, declaration):
    store.add("m", "a _||_ b", "a _||_ c")
    store.add("m", declaration, "b _||_ c")
    store.remove("m", "a _||_ b", "a _||_ c")
    assert list(store.show("m").states) == ["a", "b", "c"]
