"""The error for a name that is not known, with the likeliest correction."""

import difflib
from collections.abc import Iterable

from cistore.errors import InputError
from cistore.model.spelling import first_labels, quoted


def unknown_name(name: str, role: str, known: Iterable[str]) -> InputError:
    """`role` is what the name should have been, such as "a variable of survey"."""
    folded = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), folded, n=1)
    if close:
        hint = f" Did you mean {quoted(folded[close[0]])}?"
    elif folded:
        hint = f" Choose from: {first_labels(list(folded.values()))}"
    else:
        hint = ""
    return InputError(f"{quoted(name)} is not {role}.{hint}")
