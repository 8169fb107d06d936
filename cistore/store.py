"""The Store: one method a command. Each either completes or leaves the store as it was.

A method imports its operation when it is called, so that a small question does not wait for all.
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Self, Unpack, overload

from cistore.declaring import changed, with_options
from cistore.errors import InputError
from cistore.model import results
from cistore.model.names import clean, repaired
from cistore.model.statement import Statement
from cistore.model.verdict import Verdict, Verdicts
from cistore.operations.cache import Cache
from cistore.operations.snapshot import Snapshot
from cistore.options import (
    AddOptions,
    AnalyzeOptions,
    AskingOptions,
    AuditOptions,
    ConflictsOptions,
    CopyOptions,
    CsiOptions,
    ExportChoices,
    ExportOptions,
    File,
    ImpliesOptions,
    InferOptions,
    LearnOptions,
    LoadOptions,
    PruneOptions,
    RemoveOptions,
    RenameOptions,
    SampleOptions,
    ShowOptions,
    TestingOptions,
    TimeoutOptions,
)
from cistore.storage.database import Connection, Database
from cistore.usage import option

Text = str | Statement


class Store:
    """Named structures in one DuckDB file. The file is locked only while a method uses it.

    A Store serves one thread at a time. In the examples, `store` holds the network `town` from
    examples/commute.bif, and `sensors` from examples/sensors.ci.
    """

    def __init__(self, path: File | None = None) -> None:
        in_memory = path is None or path == ":memory:"
        self._database = Database(None if in_memory else Path(path or ""))
        self._cache = Cache(self._database)

    def close(self) -> None:
        """Free a store in memory. One in a file holds nothing open between calls."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @with_options
    def analyze(
        self, file: object, name: str | None = None, **options: Unpack[AnalyzeOptions]
    ) -> results.Analysis:
        """Load as `load` does, then prune, find CSIs or learn, as fits the file.

        >>> len(store.analyze("examples/commute.csv").graph.edges)
        6
        """
        from cistore.operations import analyzing, reading

        def render(profile: results.Profile) -> str:
            from cistore.report.pages import of_structure

            return of_structure(profile)

        incoming = reading.read(self._database, file, name, options)
        return analyzing.analyze(self._cache, incoming, options, render)

    @with_options
    def load(
        self, file: object, name: str | None = None, **options: Unpack[LoadOptions]
    ) -> results.Loaded:
        """Read `file` into the structure `name`, which is named after the file by default.

        It may also be a data frame, a network of pgmpy or pyAgrum, or a NetworkX graph. Data stays
        where it is for a Spark DataFrame, a server's address, and files that are read `in_place`.

        >>> store.load("examples/commute.csv", "trips", columns=["mode", "late"]).variables
        ['mode', 'late']
        """
        from cistore.operations import loading, reading

        return loading.write(self._cache, reading.read(self._database, file, name, options))

    @with_options
    def add(
        self, name: str, *statements: Text | Iterable[Text], **options: Unpack[AddOptions]
    ) -> results.Added:
        """Add statements or edges to a structure, which is created if it is new. A stored statement
        gets any new weight or note.

        >>> store.add("m", "a _||_ b | c", "a _||_ c", note="by design").added
        2
        """
        from cistore.operations import editing

        return editing.add(self._cache, clean(name), _texts(statements), options)

    @with_options
    def remove(
        self, name: str, *statements: Text | Iterable[Text], **options: Unpack[RemoveOptions]
    ) -> results.Removed:
        """Delete stored statements or edges, and clear the structure's redundancy marks.

        >>> store.remove("sensors", "heat _||_ smoke").removed
        1
        """
        from cistore.operations import editing

        return editing.remove(self._database, clean(name), _texts(statements), options)

    def drop(self, name: str) -> None:
        """Delete a structure. It stays in the file for `undo`, until `compact` erases it.

        >>> store.drop("town")
        >>> [summary.structure for summary in store.list()]
        ['sensors']
        """
        from cistore.operations import editing

        editing.drop(self._database, clean(name))

    @with_options
    def rename(
        self, name: str, new: str | None = None, **options: Unpack[RenameOptions]
    ) -> results.Edited:
        """Give a structure a `new` name, or rename variables everywhere in it.

        >>> store.rename("town", variable={"mode": "travel"}).summary
        'renamed the variable mode to travel'
        """
        from cistore.operations import renaming

        return renaming.rename(
            self._cache, clean(name), None if new is None else clean(new), options
        )

    @with_options
    def copy(self, name: str, new: str, **options: Unpack[CopyOptions]) -> results.Edited:
        """Copy a structure, as it is or as it was, under a `new` name.

        >>> store.copy("sensors", "draft").structure
        'draft'
        """
        from cistore.operations import history

        return history.copy(self._database, clean(name), clean(new), options)

    def merge(self, target: str, *sources: str | Iterable[str]) -> results.Added:
        """Add the statements of the `sources` to the `target`, which is created if it is new.

        >>> store.merge("both", "sensors", "town").added
        10
        """
        from cistore.operations import merging

        return merging.merge(self._cache, clean(target), [*map(clean, _texts(sources))])

    def history(self, name: str | None = None) -> results.Changes:
        """The changes to the store or to one structure, the newest first.

        >>> store.history("sensors")[0].summary
        'loaded sensors.ci'
        """
        from cistore.operations import history

        return history.changes(self._database, None if name is None else clean(name))

    def undo(self, name: str | None = None) -> results.Undone:
        """Take back the last change that is not yet undone, in the store or to one structure.

        >>> store.drop("town")
        >>> store.undo().undone.command
        'drop'
        """
        from cistore.operations import history

        return history.undo(self._database, None if name is None else clean(name))

    def list(self) -> results.Summaries:
        """A summary of each structure.

        >>> [(summary.structure, summary.kind) for summary in store.list()]
        [('sensors', 'statements'), ('town', 'network')]
        """
        from cistore.operations import viewing

        return viewing.list_structures(self._database)

    @with_options
    def show(self, name: str, **options: Unpack[ShowOptions]) -> results.Overview:
        """A structure's variables, graph and first statements.

        >>> store.show("town").states["mode"]
        ('bike', 'bus')
        """
        from cistore.operations import viewing

        if options["stable"] and options["testable"]:
            raise InputError(
                f"{option('stable', True)} does not go with {option('testable', True)}."
            )
        if options["stable"]:
            return viewing.show_stable(self._open(name), options["all"])
        return viewing.show(self._database, clean(name), options["all"], options["testable"])

    @with_options
    def export(self, name: str, file: File, **options: Unpack[ExportOptions]) -> results.Written:
        """Write a structure in the format that the file's extension names.

        >>> store.export("town", "town.xml").what
        '6 CPTs'
        """
        from cistore.operations import exporting, page_files

        if not page_files.is_page(Path(file)):
            return exporting.export(self._open(name), Path(file), options)
        if changed(options, ExportChoices):
            raise InputError("a report shows the whole structure, and takes no other option.")
        from cistore.operations.pages import profile
        from cistore.report.pages import of_structure

        text = page_files.sealed(clean(name), of_structure(profile(self._cache, clean(name))))
        return page_files.write(self._database, Path(file), text, options["replace"])

    def to_pgmpy(self, name: str) -> Any:
        """The network as pgmpy's DiscreteBayesianNetwork.

        >>> store.to_pgmpy("town").get_parents("late")
        ['traffic', 'mode']
        """
        from cistore.operations import exporting

        return exporting.to_pgmpy(self._open(name))

    def to_pyagrum(self, name: str) -> Any:
        """The network as pyAgrum's BayesNet.

        >>> store.to_pyagrum("town").sizeArcs()
        6
        """
        from cistore.operations import exporting

        return exporting.to_pyagrum(self._open(name))

    def to_networkx(self, name: str) -> Any:
        """The graph as a DiGraph, or a Graph for a Markov network. Roles are attributes of nodes.

        >>> sorted(store.to_networkx("town").successors("weather"))
        ['mode', 'traffic']
        """
        from cistore.operations import exporting

        return exporting.to_networkx(self._open(name))

    @overload
    def implies(  # type: ignore[overload-overlap]
        self, name: str, statement: Text, /, **options: Unpack[AskingOptions]
    ) -> Verdict: ...

    @overload
    def implies(
        self, name: str, *statements: Text | Iterable[Text], **options: Unpack[ImpliesOptions]
    ) -> Verdicts: ...

    @with_options
    def implies(
        self, name: str, *statements: Text | Iterable[Text], **options: Unpack[ImpliesOptions]
    ) -> Verdict | Verdicts:
        """A verdict for one statement, or a list of them for several, a list or a file.

        >>> print(store.implies("sensors", "bell _||_ light").answer)
        implied
        """
        from cistore.operations import questions

        verdicts = questions.implies(self._open(name), _texts(statements), options)
        return verdicts[0] if _is_single(statements) and options["file"] is None else verdicts

    @with_options
    def prune(self, name: str, **options: Unpack[PruneOptions]) -> results.Pruned:
        """Mark what the other statements imply. What is undecided in time is kept, and counted.

        >>> store.prune("sensors").redundant
        2
        """
        from cistore.operations import pruning

        return pruning.prune(self._cache, clean(name), options)

    @with_options
    def compare(
        self, first: str, second: str, **options: Unpack[TimeoutOptions]
    ) -> results.Comparison:
        """Whether `first` says the same as `second`, more, less or neither.

        >>> _ = store.add("less", "heat _||_ smoke")
        >>> print(store.compare("sensors", "less").relation)
        stronger
        """
        from cistore.operations import comparing

        return comparing.compare(self._open(first), self._open(second), options["timeout"])

    @with_options
    def conflicts(
        self, *names: str | Iterable[str], **options: Unpack[ConflictsOptions]
    ) -> results.Conflicts:
        """Whether the structures' statements and recorded tests can all hold, and what to give up.

        >>> _ = store.add("doubt", "not: bell _||_ light @ 0.5")
        >>> print(*store.conflicts("sensors", "doubt").repair)
        not: bell _||_ light
        """
        from cistore.operations import conflicts

        chosen = [*map(clean, _texts(names))]
        result = conflicts.conflicts(self._database, chosen, options)
        if (page := options["report"]) is not None:
            from cistore.operations import page_files
            from cistore.report.pages import of_conflicts

            text = of_conflicts(result, chosen)
            page_files.write(self._database, Path(page), text, options["replace"])
        return result

    @with_options
    def audit(self, name: str, **options: Unpack[AuditOptions]) -> results.Audit:
        """A graph's minimal adjustment sets, and the absent edges that one of them rests on.

        >>> store.audit("town", exposure="mode", outcome="late").adjustment_sets
        [['traffic'], ['weather']]
        """
        from cistore.operations import auditing

        data = self._open(options["data"]) if options["data"] else None
        result = auditing.audit(self._open(name), data, options)
        if (page := options["report"]) is not None:
            from cistore.operations import diagrams, page_files
            from cistore.report.pages import of_audit

            text = of_audit(result, name, diagrams.of_audit(result))
            page_files.write(self._database, Path(page), text, options["replace"])
        return result

    def closure(self, name: str) -> results.Closure:
        """A small structure's implied elementary statements, and any Markov network it equals.

        >>> print(store.closure("sensors").implied[0])
        stable: bell _||_ light
        """
        from cistore.operations import questions

        return questions.closure(self._open(name))

    @with_options
    def csi(
        self, name: str, variable: str | None = None, **options: Unpack[CsiOptions]
    ) -> results.CsiReport:
        """The minimal CSIs and smallest trees of every table, or of one variable's.

        >>> print(store.csi("town", "late").csis[0])
        late _||_ traffic | mode=bike
        """
        from cistore.operations import contexts

        wanted = contexts.Wanted(variable, options["refined"], options["order"])
        if options["tolerance"] is None:
            return contexts.csi(self._database, clean(name), wanted)
        return contexts.near_csi(self._open(name), wanted, options)

    @with_options
    def infer(
        self, name: str, *variables: str | Iterable[str], **options: Unpack[InferOptions]
    ) -> results.Inference:
        """The exact joint distribution of the variables.

        States are given as a dictionary, or as texts such as "X=x". `cases` may be a data frame.

        >>> round(store.infer("town", "late", given={"mode": "bike"}).rows[1].probability, 2)
        0.08
        """
        from cistore.operations import inferring

        return inferring.infer(self._open(name), _texts(variables), options)

    @with_options
    def test(
        self, name: str, *statements: Text | Iterable[Text], **options: Unpack[TestingOptions]
    ) -> results.CiTests:
        """Test statements, or another structure's claims, on a structure's data.

        >>> _ = store.load("examples/commute.csv")
        >>> print(store.test("commute", "late _||_ mode")[0].verdict)
        dependent
        """
        from cistore.operations import testing

        data = self._open(name)
        model = None if options["against"] is None else self._open(options["against"])
        return testing.test(data, _texts(statements), model, options)

    @with_options
    def learn(self, name: str, **options: Unpack[LearnOptions]) -> results.Learned:
        """Learn from a structure's data, in place of what was learned before.

        >>> _ = store.load("examples/commute.csv")
        >>> store.learn("commute").graph.parents["late"]
        ['mode', 'traffic']
        """
        from cistore.operations import learning

        drawn = None if options["graph"] is None else self._open(options["graph"]).structure
        return learning.learn(self._open(name), options, drawn)

    @with_options
    def sample(self, name: str, file: File, **options: Unpack[SampleOptions]) -> results.Written:
        """Write rows drawn from a network, or from a stable structure's perfect model.

        >>> store.sample("town", "rows.csv", rows=500, seed=1).what
        '500 rows'
        """
        from cistore.operations import sampling

        return sampling.sample(self._open(name), Path(file), options)

    def sql(self, query: str) -> results.Rows:
        """Run one read-only query, in which `implies` and `probability` are functions.

        >>> store.sql("SELECT count(*) AS n FROM arcs")
        [{'n': 6}]
        """
        from cistore.operations import querying

        return querying.sql(self._cache, query, {})

    def connect(self) -> AbstractContextManager[Connection]:
        """For a `with` block: a DuckDB connection that cannot write to the store. It has `implies`
        and `probability`, and sees the caller's own frames and files. Until the block ends, no one
        can write to the store.

        >>> with store.connect() as connection:
        ...     connection.sql("SELECT implies('town', ['day'], ['weather'], [])").fetchall()
        [('implied',)]
        """
        from cistore.operations import querying

        return querying.connect(self._cache)

    def query(self, name: str | None = None, /, **parameters: str) -> results.Rows:
        """Run a named query with its parameters, or with no name list them.

        >>> store.query("blanket", structure="town", variable="late")[0]
        {'variable': 'mode', 'relation': 'parent'}
        """
        from cistore.operations import querying

        return querying.query(self._cache, name, parameters)

    @with_options
    def check(self, **options: Unpack[TimeoutOptions]) -> results.Checked:
        """Look for damage in the tables, the CPTs and the redundancy marks.

        >>> store.check().problems
        []
        """
        from cistore.operations import upkeep

        return upkeep.check(self._database, options["timeout"])

    def compact(self) -> results.Compacted:
        """Erase what is kept for `undo`, and reclaim the space. The log stays.

        >>> store.compact().bytes_after > 0
        True
        """
        from cistore.operations import upkeep

        return upkeep.compact(self._database)

    def _open(self, name: str) -> Snapshot:
        return self._cache[clean(name)]


def _is_single(arguments: Sequence[object]) -> bool:
    return len(arguments) == 1 and isinstance(arguments[0], str | Statement)


def _texts(arguments: Iterable[Text | Iterable[Text]]) -> list[str]:
    """Each argument is a text or a list of them."""
    groups = ([given] if isinstance(given, str | Statement) else given for given in arguments)
    return [repaired(str(text)) for group in groups for text in group]
