"""The parts of a statement that may have states, on their way into a table."""

import json

from cistore.model.spelling import label
from cistore.model.statement import Statement

# These read the columns `parts` and `sets` of a batch.
PARTS = """parts::VARCHAR::JSON::STRUCT(
    a VARCHAR[], b VARCHAR[], given VARCHAR[], context MAP(VARCHAR, VARCHAR))"""
SETS = "batch.sets::VARCHAR::JSON::STRUCT(variable VARCHAR, states VARCHAR[], outside BOOLEAN)[]"


def parts_of(statement: Statement) -> str:
    """As JSON. The context has a set of states as text, such as `in {x, y}`."""
    context = dict(statement.context)
    for among in statement.within:
        context[among.variable] = among.text().removeprefix(label(among.variable)).strip()
    sides = {"a": statement.a, "b": statement.b, "given": statement.given}
    return json.dumps({**sides, "context": context})


def sets_of(statement: Statement) -> str:
    """Its sets of states, as JSON."""
    return json.dumps([among._asdict() for among in statement.within])
