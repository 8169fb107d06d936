"""Running one side of a comparison in a process of its own, for its time and its peak memory."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

CISTORE = str(Path(sys.executable).with_name("cistore"))
NETWORKS = Path(
    os.environ.get("CISTORE_NETWORKS", Path(__file__).parents[2] / "shared/data/networks")
).resolve()


DATASETS = Path(os.environ.get("CISTORE_DATASETS", NETWORKS.parent / "datasets")).resolve()


class Skipped(Exception):
    pass


class Measured(NamedTuple):
    result: object
    seconds: float
    megabytes: float


def network(name: str) -> Path:
    path = NETWORKS / f"{name}.bif.gz"
    if not path.exists():
        raise Skipped(f"{path.name} is not in CISTORE_NETWORKS")
    return path


def dataset(name: str):
    """A published data set, as `load` reads it."""
    from cistore.data.coding.tabulation import tabulate
    from cistore.files import Source
    from cistore.formats.table import read_file
    from cistore.options import data_options

    path = next(DATASETS.glob(f"{name}.*"), None)
    if path is None:
        raise Skipped(f"{name} is not in CISTORE_DATASETS")
    options = data_options(header=False if name == "adult-train" else None)
    return tabulate(read_file(Source(path), options), options).dataset


def in_r(script: str, *arguments) -> Measured | None:
    """The script's run with bnlearn loaded, or None if there is no R."""
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    if not rscript:
        return None
    with tempfile.NamedTemporaryFile("w", suffix=".R") as file:
        print(
            "suppressMessages(library(bnlearn))\narguments <- commandArgs(TRUE)", script, file=file
        )
        file.flush()
        return command(rscript, file.name, *arguments)


def on_all_cores(function, jobs) -> list:
    """Each process keeps to one thread, so that they do not compete."""
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(pool.map(function, *zip(*jobs, strict=True)))


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - start


def _megabytes(usage) -> float:
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _with_peak(function, *arguments):
    return function(*arguments), _megabytes(resource.getrusage(resource.RUSAGE_SELF))


def _in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def apart(function, *arguments):
    """Call a function elsewhere: a child process would count this one's memory as its own."""
    return _in_new_process(function, *arguments)[0]


def isolated(function, *arguments) -> Measured:
    """`function` sets itself up, and returns its result with the seconds that count."""
    (result, seconds), megabytes = _in_new_process(function, *arguments)
    return Measured(result, seconds, megabytes)


def command(*arguments, repeat: int = 1) -> Measured:
    """A whole command's output, and the median of its runs."""
    runs = []
    for _ in range(repeat):
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            start = time.perf_counter()
            process = subprocess.Popen([*map(str, arguments)], stdout=out, stderr=err)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            err.seek(0)
            # Status 1 is an answer only from `implies`.
            if process.returncode not in ((0, 1) if "implies" in arguments else (0,)):
                raise RuntimeError(err.read().decode())
            runs.append(Measured(out.read().decode(), seconds, _megabytes(usage)))
    return median(runs)


def median(runs) -> Measured:
    ordered = sorted(runs, key=lambda run: run.seconds)
    return ordered[len(ordered) // 2]


def duration(seconds: float) -> str:
    return (
        f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.{int(seconds < 100)}f} s"
    )


def row(*cells) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells) -> None:
    row(*cells)
    row(*["---"] * len(cells))


def comparison_header() -> None:
    header("Work", "cistore", "Baseline", "Times faster", "Target", "Peak MB, each")


def compare(work: str, ours: Measured, theirs: Measured, target: float | None) -> None:
    ratio = theirs.seconds / ours.seconds
    goal = "" if target is None else f"{target:,.4g}" + ("" if ratio >= target else " (missed)")
    shown = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2f}"
    memory = f"{ours.megabytes:,.0f}, {theirs.megabytes:,.0f}"
    row(work, duration(ours.seconds), duration(theirs.seconds), shown, goal, memory)


def require_agreement(ours, theirs) -> None:
    if ours != theirs:
        raise AssertionError(f"the answers differ: {ours} against {theirs}")
