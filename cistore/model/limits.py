"""The limits on input. docs/limits.md states each.

They are there so that a file that is too large gets an error that says so, and does not exhaust
the memory.
"""

from cistore.errors import LimitError

# The variables of one structure.
VARIABLES = 20_000
# The statements of one file, and the names in all of them together.
STATEMENTS = 5_000_000
STATEMENT_MEMBERS = 120_000_000
# The CSIs that are stated in one file or command. Each is held as an object of its own.
STATED_CSIS = 100_000
# The states of one variable. Their codes must fit in 16 bits.
STATES = 10_000
# The parents in one CPT, of which a context has one bit each, and its rows.
PARENTS = 30
CPT_ROWS = 2**21
# The probabilities in one network, which take 256 MB as doubles.
PROBABILITIES = 2**25
# The size of a data set. Only the limit on columns applies to data that stays where it is.
DATA_ROWS = 50_000_000
DATA_COLUMNS = 1_000
DATA_CELLS = 2_000_000_000
# The combinations of states in one test, as its table has them.
TEST_CELLS = 2**24
# The length of a name, of a line of statements or CSV, and of a file that is read whole.
NAME_CHARACTERS = 1_000
NOTE_CHARACTERS = 10_000
LINE_CHARACTERS = 2**24
DOCUMENT_CHARACTERS = 2**28
# The edges of one graph.
GRAPH_EDGES = 1_000_000
# How deep the parts of a network or graph file may lie inside each other.
NESTING = 50


def require_at_most(count: int, limit: int, what: str) -> None:
    """Raise a LimitError if the count is past the limit. `what` names the things counted, in the
    plural."""
    if count > limit:
        raise LimitError(f"too many {what}: the limit is {limit:,}.")
