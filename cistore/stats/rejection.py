"""The test that a data set's own structure must pass before a question counts as implied."""

from contextlib import suppress
from itertools import product

from cistore.data.counting.source import DataSource
from cistore.errors import LimitError
from cistore.model.findings import CiTest, Finding
from cistore.model.statement import Statement
from cistore.stats.testing import Rules, run_tests

# Each is a test, and a question should be answered in a moment.
_MOST_PAIRS = 100


def own_test(source: DataSource, question: Statement) -> CiTest | None:
    """The test of the question, or of a pair of variables in it if that rejects: a test of large
    sets can miss what one pair shows plainly. None if it is too large to run."""
    whole = None
    with suppress(LimitError):
        whole = _on_all_rows_if_possible(source, question)
    pairs = list(product(question.a, question.b))[:_MOST_PAIRS]
    if (whole and whole.rejects) or len(pairs) == 1 or question.within:
        return whole
    parts = [Statement.of([a], [b], question.given, context=question.context) for a, b in pairs]
    tests = run_tests(source, parts, Rules(as_family=True))
    rejected = [test for test in tests if test.verdict == Finding.DEPENDENT]
    return min(rejected, key=lambda test: test.p or 0, default=whole)


def _on_all_rows_if_possible(source: DataSource, question: Statement) -> CiTest:
    """Values are known only in the sample of data in place, but bins are counted on all rows. They
    will do for the sides, though not for what is given."""
    (test,) = run_tests(source, [question], Rules())
    if not test.from_sample or test.verdict == Finding.DEPENDENT or source.is_all_at_hand:
        return test
    conditions = set(question.variables).difference(question.a, question.b)
    if (
        question.stable
        or source.sample().units
        or any(source.measure(v).binned for v in conditions)
    ):
        return test
    return run_tests(source, [question], Rules("g"))[0]
