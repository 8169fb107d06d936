"""`analyze`: a load, its analysis and its page, of which all are written or none."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cistore.model.results import Analysis, Profile
from cistore.model.structure import Kind
from cistore.operations import analysis, loading, page_files
from cistore.operations.cache import Cache
from cistore.operations.drafts import Draft
from cistore.operations.reading import Incoming
from cistore.options import AnalyzeOptions
from cistore.storage.datasets import require_free_table_name


def analyze(
    cache: Cache,
    incoming: Incoming,
    options: AnalyzeOptions,
    render: Callable[[Profile], str],
) -> Analysis:
    """`render` makes the text of the page, if one is asked for."""
    database, name = cache.database, incoming.name
    page = None if options["report"] is None else Path(options["report"])
    old_page = page_files.make_way(database, page, name, options["replace"]) if page else []
    if database.exists and incoming.contents.kind == Kind.DATA:
        with database.reading() as connection:
            require_free_table_name(connection, name)

    def analyze_in(store: Cache) -> tuple[Analysis, str]:
        result = analysis.analyze(store, loading.write(store, incoming), options)
        if page is None:
            return result, ""
        from cistore.operations.pages import profile

        return result, render(profile(store, name, result))

    analysis.require_data_for_knowledge(incoming.contents.kind, options)
    # Of a graph or a network, only the load writes, and only a page could fail after it.
    is_one_step = incoming.contents.model is not None and page is None
    if is_one_step or not database.is_writable:
        result, text = analyze_in(cache)
        with page_files.written_after(page, name, text):
            return result
    with Draft(cache, name, afresh=options["replace"]) as draft:
        result, text = analyze_in(draft.cache)
        with page_files.written_after(page, name, text):
            discarded = [*draft.publish(), *old_page]
    return replace(result, loaded=replace(result.loaded, discarded=discarded))
