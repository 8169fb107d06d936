"""The Store: one method a command. Each either completes or leaves the store as it was."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self, overload

from cistore import operations
from cistore import report as reports
from cistore.errors import InputError
from cistore.model import results
from cistore.model.names import clean, repaired
from cistore.model.raw import DataOptions
from cistore.model.statement import Statement
from cistore.model.verdict import Verdict, Verdicts
from cistore.operations import lookup
from cistore.operations.cache import Cache, Ready
from cistore.operations.lookup import require_companion
from cistore.storage.database import Database
from cistore.usage import option

File = str | PathLike[str]
Text = str | Statement


class Store:
    """Named structures in one DuckDB file. The file is locked only while a method uses it.

    A Store serves one thread at a time. In the examples, `store` holds the network `town` from
    examples/commute.bif, and `sensors` from examples/sensors.ci.
    """

    def __init__(self, path: File | None = None) -> None:
        self._database = Database(None if path in (None, ":memory:") else Path(path or ""))
        self._kept = Cache(self._database)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def analyze(
        self,
        file: object,
        name: str | None = None,
        *,
        kind: str | None = None,
        stable: bool = False,
        replace: bool = False,
        encoding: str | None = None,
        header: bool | None = None,
        skip: int = 0,
        delimiter: str | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        weight: str | None = None,
        weight_kind: str | None = None,
        missing: Sequence[str] | None = None,
        bins: int | None = None,
        scale: Mapping[str, str] | None = None,
        columns: Sequence[str] | None = None,
        where: str | None = None,
        exact_states: bool = False,
        table: str | None = None,
        in_place: bool = False,
        require: Sequence[str] = (),
        forbid: Sequence[str] = (),
        tiers: str | None = None,
        report: File | None = None,
    ) -> results.Analysis:
        """Load as `load` does, then prune, find CSIs or learn, as fits the file.

        `report` names an HTML file to write. Its own earlier page is refreshed.

        >>> len(store.analyze("examples/commute.csv").graph.edges)
        6
        """
        data = DataOptions(
            header=header,
            skip=skip,
            delimiter=delimiter,
            sheet=sheet,
            decimal=decimal,
            dates=dates,
            weight=weight,
            weight_kind=weight_kind,
            missing=_names(missing),
            bins=bins,
            scale=scale,
            columns=_names(columns),
            where=where,
            exact_states=exact_states,
        )
        options = operations.loading.LoadOptions(
            name, kind, stable, replace, encoding, data, table, in_place
        )
        incoming = operations.loading.read(self._database, file, options)
        knowledge = operations.learning.LearnOptions(
            require=_texts([require]), forbid=_texts([forbid]), tiers=tiers
        )
        page = None if report is None else Path(report)
        return operations.analyzing.analyze(
            self._kept,
            incoming,
            replace,
            knowledge,
            page,
            lambda one: reports.pages.of_structure(one),
        )

    def load(
        self,
        file: object,
        name: str | None = None,
        *,
        kind: str | None = None,
        stable: bool = False,
        replace: bool = False,
        encoding: str | None = None,
        header: bool | None = None,
        skip: int = 0,
        delimiter: str | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        weight: str | None = None,
        weight_kind: str | None = None,
        missing: Sequence[str] | None = None,
        bins: int | None = None,
        scale: Mapping[str, str] | None = None,
        columns: Sequence[str] | None = None,
        where: str | None = None,
        exact_states: bool = False,
        table: str | None = None,
        in_place: bool = False,
    ) -> results.Loaded:
        """Read a file into a structure, named after the file by default.

        It may also be a data frame, a network of pgmpy or pyAgrum, or a NetworkX graph. The
        options from `header` on are for data. That stays where it is for a Spark DataFrame, for
        an address with a `table`, and for files that are read `in_place`.

        >>> store.load("examples/commute.csv", "trips", columns=["mode", "late"]).variables
        ['mode', 'late']
        """
        data = DataOptions(
            header=header,
            skip=skip,
            delimiter=delimiter,
            sheet=sheet,
            decimal=decimal,
            dates=dates,
            weight=weight,
            weight_kind=weight_kind,
            missing=_names(missing),
            bins=bins,
            scale=scale,
            columns=_names(columns),
            where=where,
            exact_states=exact_states,
        )
        options = operations.loading.LoadOptions(
            name, kind, stable, replace, encoding, data, table, in_place
        )
        incoming = operations.loading.read(self._database, file, options)
        return operations.loading.write(self._kept, incoming, replace)

    def add(
        self, name: str, *statements: Text | Iterable[Text], stable: bool = False
    ) -> results.Added:
        """Add statements to a structure, which is created if it is new.

        >>> store.add("m", "a _||_ b | c", "a _||_ c").added
        2
        """
        return operations.editing.add(self._kept, clean(name), _texts(statements), stable)

    def remove(self, name: str, *statements: Text | Iterable[Text]) -> results.Removed:
        """Delete stored statements, and clear the structure's redundancy marks.

        >>> store.remove("sensors", "heat _||_ smoke").removed
        1
        """
        return operations.editing.remove(self._database, clean(name), _texts(statements))

    def drop(self, name: str) -> None:
        """Delete a structure with all that it holds.

        >>> store.drop("town")
        >>> [summary.structure for summary in store.list()]
        ['sensors']
        """
        operations.editing.drop(self._database, clean(name))

    def list(self) -> results.Summaries:
        """A summary of each structure.

        >>> [(summary.structure, summary.kind) for summary in store.list()]
        [('sensors', 'statements'), ('town', 'network')]
        """
        return operations.viewing.list_structures(self._database)

    def show(self, name: str, *, all: bool = False, testable: bool = False) -> results.Overview:
        """A structure's variables, graph and first statements, or its graph's testable ones.

        >>> store.show("town").states["mode"]
        ('bike', 'bus')
        """
        return operations.viewing.show(self._database, clean(name), all, testable)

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
        cpdag: bool = False,
        around: str | None = None,
        tree: str | None = None,
    ) -> results.Written:
        """Write a structure in the format that the file's extension names.

        >>> store.export("town", "town.xml").what
        '6 CPTs'
        """
        options = operations.exporting.ExportOptions(
            all, testable, cpts, moral, cpdag, around, tree
        )
        if operations.pages.is_page(Path(file)):
            if options != operations.exporting.ExportOptions():
                raise InputError("a report shows the whole structure, and takes no other option.")
            text = reports.pages.of_structure(operations.pages.profile(self._kept, clean(name)))
            return operations.pages.write_of_structure(
                self._database, Path(file), clean(name), text, replace
            )
        return operations.exporting.export(self._ready(name), Path(file), replace, options)

    def to_pgmpy(self, name: str) -> Any:
        """The network as pgmpy's DiscreteBayesianNetwork.

        >>> store.to_pgmpy("town").get_parents("late")
        ['traffic', 'mode']
        """
        return operations.exporting.convert(self._ready(name), "pgmpy")

    def to_pyagrum(self, name: str) -> Any:
        """The network as pyAgrum's BayesNet.

        >>> store.to_pyagrum("town").sizeArcs()
        6
        """
        return operations.exporting.convert(self._ready(name), "pyagrum")

    def to_networkx(self, name: str) -> Any:
        """The graph as a DiGraph, or a Graph for a Markov network. Roles are attributes of nodes.

        >>> sorted(store.to_networkx("town").successors("weather"))
        ['mode', 'traffic']
        """
        return operations.exporting.convert(self._ready(name), "networkx")

    @overload
    def implies(  # type: ignore[overload-overlap]
        self,
        name: str,
        statement: Text,
        /,
        *,
        explain: bool = ...,
        positive: bool = ...,
        timeout: float | None = ...,
    ) -> Verdict: ...

    @overload
    def implies(
        self,
        name: str,
        *statements: Text | Iterable[Text],
        file: File | None = ...,
        encoding: str | None = ...,
        explain: bool = ...,
        positive: bool = ...,
        timeout: float | None = ...,
    ) -> Verdicts: ...

    def implies(
        self,
        name: str,
        *statements: Text | Iterable[Text],
        file: File | None = None,
        encoding: str | None = None,
        explain: bool = False,
        positive: bool = False,
        timeout: float | None = None,
    ) -> Verdict | Verdicts:
        """A verdict for one statement, or a list of them for several, a list or a file.

        If `positive`, only distributions with no zero count. `timeout` is in seconds, for each.

        >>> print(store.implies("sensors", "bell _||_ light").answer)
        implied
        """
        lookup.require_timeout(timeout)
        source = lookup.question_file(self._database, file, encoding)
        options = operations.questions.Asking(explain, timeout, positive)
        verdicts = operations.questions.implies(
            self._ready(name), _texts(statements), source, options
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
        """Mark what the other statements imply. `purge` also deletes it, and `undo` unmarks.

        What is undecided after `timeout` seconds, 60 by default, is kept and counted.

        >>> store.prune("sensors").redundant
        2
        """
        lookup.require_timeout(timeout)
        if undo + purge + dry_run > 1:
            names = ", ".join(option(name, True) for name in ("dry_run", "undo", "purge"))
            raise InputError(f"give only one of {names}.")
        if undo and timeout is not None:
            raise InputError(f"{option('timeout')} does not go with {option('undo', True)}.")
        if undo:
            return operations.pruning.undo(self._database, clean(name))
        return operations.pruning.prune(
            self._ready(name), dry_run, purge, timeout or operations.pruning.SECONDS
        )[0]

    def compare(
        self, first: str, second: str, *, timeout: float | None = None
    ) -> results.Comparison:
        """Whether `first` says the same as `second`, more, less or neither.

        >>> _ = store.add("less", "heat _||_ smoke")
        >>> print(store.compare("sensors", "less").relation)
        stronger
        """
        lookup.require_timeout(timeout)
        return operations.questions.compare(self._ready(first), self._ready(second), timeout)

    def conflicts(
        self,
        *names: str | Iterable[str],
        positive: bool = False,
        timeout: float | None = None,
        report: File | None = None,
        replace: bool = False,
    ) -> results.Conflicts:
        """Whether the structures' statements and recorded tests can all hold, and what to give up.

        `timeout` is in seconds for the whole search, 60 by default.

        >>> _ = store.add("doubt", "not: bell _||_ light @ 0.5")
        >>> print(*store.conflicts("sensors", "doubt").repair)
        not: bell _||_ light
        """
        lookup.require_timeout(timeout)
        require_companion("replace", replace, "report", report)
        chosen = [*map(clean, _texts(names))]
        found = operations.conflicts.conflicts(self._database, chosen, positive, timeout)
        if report is not None:
            self._write_page(report, reports.pages.of_conflicts(found, chosen), replace)
        return found

    def audit(
        self,
        name: str,
        *,
        exposure: Sequence[str] | None = None,
        outcome: Sequence[str] | None = None,
        data: str | None = None,
        adjust: Sequence[str] | None = None,
        alpha: float = 0.05,
        report: File | None = None,
        replace: bool = False,
    ) -> results.Audit:
        """A graph's minimal adjustment sets, and what the smallest, or `adjust`, rests on.

        The structure `data` tests those assumptions. `report` names an HTML file to write.

        >>> store.audit("town", exposure="mode", outcome="late").adjustment_sets
        [['traffic'], ['weather']]
        """
        lookup.require_alpha(alpha)
        require_companion("replace", replace, "report", report)
        require_companion("alpha", alpha != 0.05, "data", data)
        named = _names(exposure), _names(outcome), _names(adjust)
        options = operations.auditing.AuditOptions(
            *named, self._ready(data) if data else None, alpha
        )
        found = operations.auditing.audit(self._ready(name), options)
        if report is not None:
            picture = operations.pages.audit_picture(found)
            self._write_page(report, reports.pages.of_audit(found, name, picture), replace)
        return found

    def closure(self, name: str) -> results.Closure:
        """A small structure's implied elementary statements, and any Markov network it equals.

        >>> print(store.closure("sensors").implied[0])
        stable: bell _||_ light
        """
        return operations.questions.closure(self._ready(name))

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

        >>> print(store.csi("town", "late").csis[0])
        late _||_ traffic | mode=bike
        """
        options = operations.contexts.CsiOptions(variable, refined, _names(order))
        require_companion("save", save is not None, "tolerance", tolerance)
        require_companion("replace", replace, "save", save)
        if tolerance is not None:
            return operations.contexts.near_csi(
                self._ready(name), options, tolerance, save, replace
            )
        return operations.contexts.csi(self._database, clean(name), options)

    def infer(
        self,
        name: str,
        *variables: str | Iterable[str],
        given: Mapping[str, object] | Sequence[str] = (),
        each: bool = False,
        cases: object = None,
        likelihood: Mapping[str, Sequence[float] | Mapping[str, float]] | Sequence[str] = (),
        do: Mapping[str, object] | Sequence[str] = (),
        most_probable: bool = False,
        method: str = "compiled",
    ) -> results.Inference:
        """The exact joint distribution of the variables, given states or texts such as "X=x".

        `each` gives their marginals, and `most_probable` their likeliest states; both take all
        variables if none is named. `cases` is a file or a frame with a row for each question.

        >>> round(store.infer("town", "late", given={"mode": "bike"}).rows[1].probability, 2)
        0.08
        """
        inferring = operations.inferring
        options = inferring.InferOptions(given, do, likelihood, each, most_probable, cases, method)
        return inferring.infer(self._ready(name), _texts(variables), options)

    def test(
        self,
        name: str,
        *statements: Text | Iterable[Text],
        file: File | None = None,
        encoding: str | None = None,
        against: str | None = None,
        method: str = "auto",
        alpha: float = 0.05,
    ) -> results.CiTests:
        """Test statements, or the claims of the structure `against`, on a structure's data.

        >>> _ = store.load("examples/commute.csv")
        >>> print(store.test("commute", "late _||_ mode")[0].verdict)
        dependent
        """
        lookup.require_alpha(alpha)
        source = lookup.question_file(self._database, file, encoding)
        ready, model = self._ready(name), None if against is None else self._ready(against)
        return operations.testing.test(ready, _texts(statements), source, model, method, alpha)

    def learn(
        self,
        name: str,
        *,
        method: str = "network",
        alpha: float | None = None,
        require: Sequence[str] = (),
        forbid: Sequence[str] = (),
        tiers: str | None = None,
        forget: bool = False,
        graph: str | None = None,
        bootstrap: int = 0,
        seed: int = 0,
    ) -> results.Learned:
        """Learn from a structure's data, in place of what was learned before.

        `require` and `forbid` take arcs such as "a -> b". They and `tiers` are remembered until
        `forget`. `graph` names a structure whose DAG is fitted, with no search.

        >>> _ = store.load("examples/commute.csv")
        >>> store.learn("commute").graph.parents["late"]
        ['mode', 'traffic']
        """
        drawn = None if graph is None else self._ready(graph).structure
        arcs = _texts([require]), _texts([forbid])
        options = operations.learning.LearnOptions(
            method, alpha, *arcs, tiers, forget, drawn, bootstrap, seed
        )
        return operations.learning.learn(self._ready(name), options)

    def sample(
        self, name: str, file: File, *, rows: int = 1_000, seed: int = 0, replace: bool = False
    ) -> results.Written:
        """Write rows drawn from a network, or from a stable structure's perfect model.

        >>> store.sample("town", "rows.csv", rows=500, seed=1).what
        '500 rows'
        """
        return operations.exporting.sample(self._ready(name), Path(file), rows, seed, replace)

    def sql(self, query: str) -> results.Rows:
        """Run one read-only query, in which `implies(structure, statement)` is a function.

        >>> store.sql("SELECT count(*) AS n FROM arcs")
        [{'n': 6}]
        """
        return operations.querying.sql(self._kept, query, {})

    def query(self, name: str | None = None, /, **parameters: str) -> results.Rows:
        """Run a named query, or with no name list them.

        >>> store.query("blanket", structure="town", variable="late")[0]
        {'variable': 'mode', 'relation': 'parent'}
        """
        return operations.querying.query(self._kept, name, parameters)

    def check(self, *, timeout: float | None = None) -> results.Checked:
        """Look for damage in the tables, the CPTs and the redundancy marks.

        >>> store.check().problems
        []
        """
        lookup.require_timeout(timeout)
        return operations.upkeep.check(self._database, timeout)

    def compact(self) -> results.Compacted:
        """Rewrite the file without the space that deletions left.

        >>> store.compact().bytes_after > 0
        True
        """
        return operations.upkeep.compact(self._database)

    def _ready(self, name: str) -> Ready:
        return self._kept[clean(name)]

    def _write_page(self, file: File, text: str, replace: bool) -> results.Written:
        return operations.pages.write(self._database, Path(file), text, replace)


def _names(names: Sequence[str] | None) -> Sequence[str] | None:
    return [names] if isinstance(names, str) else names


def _is_single(arguments: Sequence[object]) -> bool:
    return len(arguments) == 1 and isinstance(arguments[0], str | Statement)


def _texts(arguments: Iterable[Text | Iterable[Text]]) -> list[str]:
    groups = ([one] if isinstance(one, str | Statement) else one for one in arguments)
    return [repaired(str(text)) for group in groups for text in group]
