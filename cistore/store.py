"""The Store: one method a command. Each either completes or leaves the store as it was."""

import builtins
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self, overload

from cistore.errors import InputError
from cistore.model import results
from cistore.model.dataset import DataOptions
from cistore.model.names import clean, repaired
from cistore.model.statement import Statement
from cistore.model.verdict import Verdict
from cistore.operations import (
    analysis,
    contexts,
    data,
    editing,
    exporting,
    loading,
    pruning,
    questions,
    upkeep,
    viewing,
)
from cistore.storage.database import Database

File = str | PathLike[str]
Text = str | Statement


class Store:
    """Named structures in one DuckDB file. The file is locked only while a method uses it.

    A Store serves one thread at a time.
    """

    def __init__(self, path: File | None = None) -> None:
        self._database = Database(None if path in (None, ":memory:") else Path(path or ""))
        self._questions = questions.Questions(self._database)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def analyze(self, file: object, name: str | None = None, **options: Any) -> results.Analysis:
        """Load as `load` does, then prune, find CSIs or learn, as fits the file."""
        return analysis.analyze(self._database, _request(file, name, **options))

    def load(self, file: object, name: str | None = None, **options: Any) -> results.Loaded:
        """Read a file or a data frame into a structure, named after the file by default.

        The options are `kind`, `stable`, `replace` and `encoding`, and for data `header`, `skip`,
        `delimiter`, `weight`, `missing`, `bins`, `columns`, `where` and `exact_states`.
        """
        return loading.load(self._database, _request(file, name, **options))

    def add(
        self, name: str, *statements: Text | Iterable[Text], stable: bool = False
    ) -> results.Added:
        """Add statements to a structure, which is created if it is new."""
        return editing.add(self._database, clean(name), _texts(statements), stable)

    def remove(self, name: str, *statements: Text | Iterable[Text]) -> results.Removed:
        """Delete stored statements, and clear the structure's redundancy marks."""
        return editing.remove(self._database, clean(name), _texts(statements))

    def drop(self, name: str) -> None:
        """Delete a structure with all that it holds."""
        editing.drop(self._database, clean(name))

    def list(self) -> builtins.list[results.Summary]:
        return viewing.list_structures(self._database)

    def show(self, name: str, *, all: bool = False, testable: bool = False) -> results.Overview:
        """A structure's variables, graph and first statements, or its graph's testable ones."""
        return viewing.show(self._database, clean(name), all, testable)

    def export(
        self,
        name: str,
        file: File,
        *,
        replace: bool = False,
        all: bool = False,
        testable: bool = False,
        cpts: bool = False,
        moral: bool = False,
        around: str | None = None,
        tree: str | None = None,
    ) -> results.Written:
        """Write a structure in the format that the file's extension names."""
        request = exporting.Request(all, testable, cpts, moral, around, tree)
        return exporting.export(self._database, clean(name), Path(file), replace, request)

    @overload
    def implies(  # type: ignore[overload-overlap]
        self, name: str, statement: Text, /, *, explain: bool = ..., timeout: float | None = ...
    ) -> Verdict: ...

    @overload
    def implies(
        self,
        name: str,
        *statements: Text | Iterable[Text],
        file: File | None = ...,
        encoding: str | None = ...,
        explain: bool = ...,
        timeout: float | None = ...,
    ) -> builtins.list[Verdict]: ...

    def implies(
        self,
        name: str,
        *statements: Text | Iterable[Text],
        file: File | None = None,
        encoding: str | None = None,
        explain: bool = False,
        timeout: float | None = None,
    ) -> Verdict | builtins.list[Verdict]:
        """A verdict for one statement, or a list of them for several, a list or a file.

        `timeout` is in seconds, for each question.
        """
        verdicts = self._questions.implies(
            clean(name), _texts(statements), _path(file), encoding, explain, timeout
        )
        return verdicts[0] if _is_single(statements) and file is None else verdicts

    def prune(
        self,
        name: str,
        *,
        dry_run: bool = False,
        undo: bool = False,
        purge: bool = False,
        timeout: float | None = None,
    ) -> results.Pruned:
        """Mark what the other statements imply. `purge` also deletes it, and `undo` unmarks."""
        questions.require_timeout(timeout)
        if undo + purge + dry_run > 1:
            raise InputError("give only one of --dry-run, --undo and --purge.")
        if undo:
            return pruning.undo(self._database, clean(name))
        return pruning.prune(self._database, clean(name), dry_run, purge, timeout)

    def compare(
        self, first: str, second: str, *, timeout: float | None = None
    ) -> results.Comparison:
        """Whether `first` says the same as `second`, more, less or neither."""
        return questions.compare(self._database, clean(first), clean(second), timeout)

    def closure(self, name: str) -> results.Closure:
        """A small structure's implied elementary statements, and any Markov network it equals."""
        return questions.closure(self._database, clean(name))

    def csi(
        self,
        name: str,
        variable: str | None = None,
        *,
        tolerance: float | None = None,
        save: str | None = None,
        replace: bool = False,
        refined: bool = False,
        order: Sequence[str] | None = None,
    ) -> results.CsiReport:
        """The minimal CSIs and smallest trees, or with `refined` or `order` Algorithm 1's.

        With a `tolerance`, those of a network in which no probability moves further than that.
        """
        request = contexts.Request(variable, refined, _names(order))
        if tolerance is not None:
            return contexts.near_csi(self._database, clean(name), request, tolerance, save, replace)
        if save is not None:
            raise InputError("--save keeps a simplified network, so it needs --tolerance.")
        return contexts.csi(self._database, clean(name), request)

    def infer(
        self,
        name: str,
        *variables: str | Iterable[str],
        given: Mapping[str, object] | Sequence[str] = (),
    ) -> results.Inference:
        """The exact joint distribution of the variables, given states or texts such as "X=x"."""
        evidence = [given] if isinstance(given, str) else given
        return contexts.infer(self._database, clean(name), _texts(variables), evidence)

    def test(
        self,
        name: str,
        *statements: Text | Iterable[Text],
        file: File | None = None,
        encoding: str | None = None,
        against: str | None = None,
        method: str = "g",
        alpha: float = 0.05,
    ) -> results.CiTests:
        """Test statements, or the claims of the structure `against`, on a structure's data."""
        model = None if against is None else clean(against)
        typed = _texts(statements)
        return data.test(
            self._database, clean(name), typed, _path(file), encoding, model, method, alpha
        )

    def learn(self, name: str, *, method: str = "network", alpha: float = 0.05) -> results.Learned:
        """Learn from a structure's data, in place of what was learned before."""
        return data.learn(self._database, clean(name), method, alpha)

    def sample(
        self, name: str, file: File, *, rows: int = 1_000, seed: int = 0, replace: bool = False
    ) -> results.Written:
        """Write rows drawn from a network, or from a stable structure's perfect model."""
        return exporting.sample(self._database, clean(name), Path(file), rows, seed, replace)

    def sql(self, query: str) -> results.Rows:
        """Run one read-only query, in which `implies(structure, statement)` is a function."""
        return viewing.sql(self._database, self._questions, query, {})

    def query(self, name: str | None = None, /, **parameters: str) -> results.Rows:
        """Run a named query, or with no name list them."""
        return viewing.query(self._database, self._questions, name, parameters)

    def check(self, *, timeout: float | None = None) -> results.Checked:
        """Look for damage in the tables, the CPTs and the redundancy marks."""
        questions.require_timeout(timeout)
        return upkeep.check(self._database, timeout)

    def compact(self) -> results.Compacted:
        """Rewrite the file without the space that deletions left."""
        return upkeep.compact(self._database)


def _request(
    file: object,
    name: str | None,
    *,
    kind: str | None = None,
    stable: bool = False,
    replace: bool = False,
    encoding: str | None = None,
    missing: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    **options: Any,
) -> loading.Request:
    origin = Path(file) if isinstance(file, str | PathLike) else file
    of_data = DataOptions(missing=_names(missing), columns=_names(columns), **options)
    return loading.Request(origin, name, kind, stable, replace, encoding, of_data)


def _names(names: Sequence[str] | None) -> Sequence[str] | None:
    return [names] if isinstance(names, str) else names


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)


def _is_single(arguments: Sequence[object]) -> bool:
    return len(arguments) == 1 and isinstance(arguments[0], str | Statement)


def _texts(arguments: Iterable[Text | Iterable[Text]]) -> list[str]:
    groups = ([one] if isinstance(one, str | Statement) else one for one in arguments)
    return [repaired(str(text)) for group in groups for text in group]
