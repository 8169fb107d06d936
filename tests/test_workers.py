"""Tasks that are shared with other processes."""

import os
import time

import joblib
import numpy as np
import pytest
import samples

from cistore import workers
from cistore.data.counting.memory import Counts
from cistore.model.statement import Statement
from cistore.stats import residual

pytestmark = pytest.mark.skipif(joblib.cpu_count() < 2, reason="there is only one core")
HERE = os.getpid()


def with_process(task):
    work, item = task
    time.sleep(0.01)
    return work(item), os.getpid()


def until_shared(crew, work, items):
    """The results of the first run in which a worker took part."""
    for _ in range(500):
        results, processes = zip(
            *crew.map(with_process, [(work, x) for x in items], 4), strict=True
        )
        if len(set(processes)) > 1:
            return list(results)
    raise AssertionError("no worker took part")


def test_a_worker_gives_the_same_results_in_the_same_order():
    rng = np.random.default_rng(0)
    data = samples.dataset_of(samples.joint_effects(0.2, numbers=3)(rng, 500))
    statements = [Statement.of(["x"], ["y"], [f"z{i}" for i in range(k)]) for k in range(7)]
    crew = workers.Workers(__name__)
    shared = until_shared(crew, residual.assess_task, [(data, own) for own in statements])
    alone = [residual.assess(Counts(data), own, with_estimate=True) for own in statements]
    assert [own.p for own in shared] == pytest.approx([own.p for own in alone], rel=1e-5)


def ending_a_worker(task):
    process, marker = task
    time.sleep(0.01)
    if os.getpid() != process:
        marker.touch()
        os._exit(1)
    return process


def test_the_task_of_a_worker_that_dies_is_still_done(tmp_path):
    crew = workers.Workers(__name__)
    until_shared(crew, abs, range(6))
    assert crew.map(ending_a_worker, [(HERE, tmp_path / "died")] * 50, 4) == [HERE] * 50
    assert (tmp_path / "died").exists()


def test_an_error_in_a_task_reaches_the_caller():
    crew = workers.Workers(__name__)
    until_shared(crew, abs, range(6))
    with pytest.raises(ValueError, match="invalid literal"):
        crew.map(with_process, [(int, text) for text in "12345x"], 4)


def test_workers_end_when_idle_and_start_again(monkeypatch):
    monkeypatch.setattr(workers, "_IDLE_SECONDS", 0.1)
    crew = workers.Workers(__name__)
    for _ in range(2):
        assert until_shared(crew, abs, range(0, -6, -1)) == [0, 1, 2, 3, 4, 5]
        for thread in crew._suppliers:
            thread.join(30)
            assert not thread.is_alive()
