"""The limits on input. docs/limits.md states each."""

from cistore.errors import LimitError

VARIABLES = 20_000
STATEMENTS = 5_000_000
STATEMENT_MEMBERS = 120_000_000
STATES = 10_000
PARENTS = 30
CPT_ROWS = 2**21
PROBABILITIES = 2**25
DATA_ROWS = 50_000_000
DATA_COLUMNS = 1_000
DATA_CELLS = 2_000_000_000
TEST_CELLS = 2**24
NAME_CHARACTERS = 1_000
LINE_CHARACTERS = 2**24
DOCUMENT_CHARACTERS = 2**28
GRAPH_EDGES = 1_000_000
NESTING = 50


def require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LimitError(f"too many {what}: the limit is {limit:,}.")
