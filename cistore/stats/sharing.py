"""Slow tests, shared out among the cores once that would pay for starting their processes."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.model.dataset import Dataset
from cistore.model.statement import Statement
from cistore.stats.method import Assessment
from cistore.threads import one_blas_thread

Test = Callable[[DataSource, Statement], Assessment]

# Starting takes about half of this. Threads would not help, as they wait for the interpreter.
_SECONDS_ALONE = 1.5
_MOST_PROCESSES = 8
# Tests run side by side while their rows together are this few, which bounds their memory.
_MOST_ROWS_AT_ONCE = 200_000
# Handing out fewer tests takes as long as running them.
_FEWEST_SHARED = 4


class Sharing:
    """It counts the seconds that tests have taken, as those predict the seconds to come."""

    def __init__(self) -> None:
        self._seconds = 0.0

    def run(
        self, test: Test, source: DataSource, statements: Sequence[Statement]
    ) -> list[Assessment]:
        """The results do not depend on where the tests run."""
        dataset, start = source.sample(), time.monotonic()
        processes = min(os.cpu_count() or 1, _MOST_PROCESSES, _MOST_ROWS_AT_ONCE // len(dataset))
        is_alone = processes < 2 or len(statements) < _FEWEST_SHARED or not source.is_all_at_hand
        if is_alone or self._seconds < _SECONDS_ALONE:
            results = [test(source, statement) for statement in statements]
            self._seconds += time.monotonic() - start
            return results
        from joblib import Parallel, delayed

        shares = [statements[k::processes] for k in range(min(processes, len(statements)))]
        jobs = (delayed(_run_share)(test, _columns_for(dataset, own), own) for own in shares)
        done = Parallel(n_jobs=processes, max_nbytes=None)(jobs)
        return [done[k % processes][k // processes] for k in range(len(statements))]


def _columns_for(dataset: Dataset, statements: Sequence[Statement]) -> Dataset:
    names = dict.fromkeys(name for statement in statements for name in statement.variables)
    return replace(
        dataset,
        states={name: dataset.states[name] for name in names},
        codes={name: dataset.codes[name] for name in names},
        values={name: dataset.values[name] for name in names if name in dataset.values},
    )


@one_blas_thread()
def _run_share(test: Test, dataset: Dataset, statements: Sequence[Statement]) -> list[Assessment]:
    source = Counts(dataset)
    return [test(source, statement) for statement in statements]
