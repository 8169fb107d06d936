"""`analyze`: a load, its analysis and its page, of which all are written or none."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cistore.model.results import Analysis, Profile
from cistore.model.structure import Kind
from cistore.operations import analysis, loading, pages
from cistore.operations.cache import Cache
from cistore.operations.drafts import Draft
from cistore.operations.learning import LearnOptions
from cistore.storage.datasets import require_free_table_name


def analyze(
    kept: Cache,
    incoming: loading.Incoming,
    overwrite: bool,
    options: LearnOptions,
    page: Path | None,
    render: Callable[[Profile], str],
) -> Analysis:
    database, name = kept.database, incoming.name
    if page:
        pages.require_refreshable(database, page, name, overwrite)
    if database.exists and incoming.contents.kind == Kind.DATA:
        with database.reading() as connection:
            require_free_table_name(connection, name)

    def analyze_in(store: Cache) -> tuple[Analysis, str]:
        found = analysis.analyze(store, loading.write(store, incoming, overwrite), options)
        return found, render(pages.profile(store, name, found)) if page else ""

    if not database.is_writable:
        found, text = analyze_in(kept)
        with pages.written_after(page, name, text):
            return found
    with Draft(kept, name, afresh=overwrite) as draft:
        found, text = analyze_in(draft.kept)
        with pages.written_after(page, name, text):
            discarded = draft.publish()
    return replace(found, loaded=replace(found.loaded, discarded=discarded))
