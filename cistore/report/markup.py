"""The only ways by which users' text reaches HTML."""

import json
import re
from html import escape
from urllib.parse import quote

from cistore.model.direction import runs
from cistore.model.spelling import printable
from cistore.report.text import cell_text


def plain(value: object) -> str:
    """For a title or an attribute."""
    return escape(printable(cell_text(value)))


def text(value: object) -> str:
    """With each right-to-left name set apart, so that a statement keeps its order."""
    pieces = ((escape(run), is_apart) for run, is_apart in runs(printable(cell_text(value))))
    return "".join(f"<bdi>{piece}</bdi>" if is_apart else piece for piece, is_apart in pieces)


def data(value: object) -> str:
    """As JSON, for an attribute in single quotes."""
    compact = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return escape(compact, quote=False).replace("'", "&#39;")


def address_of(variable: str) -> str:
    """That of the page with this variable chosen."""
    return f"#variable={quote(variable, safe='')}"


def anchor_of(title: str) -> str:
    """A section's id, from the first clause of its title."""
    return "-".join(re.findall("[a-z0-9]+", re.split("[:,(]", title)[0].lower()))
