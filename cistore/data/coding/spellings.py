"""States that differ only in how they are written: merged where that is safe, else refused."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence

from cistore.data.cells import NUMBER
from cistore.data.coding.states import TRUTH_WORDS
from cistore.errors import InputError
from cistore.model.spelling import label, quoted
from cistore.usage import option

_NARROW = {code: code - ord("！") + ord("!") for code in range(ord("！"), ord("～") + 1)}
_WHOLE_WITH_POINT = re.compile(r"([-+]?[0-9]+)\.0")
# A spelling with this share of a state's rows is the file's own, and the others are slips.
_USUAL = 2 / 3


def usual_spellings(rows_of: Mapping[str, int]) -> dict[str, str]:
    """For each text, which so many rows have, the spelling of its state. Yes and YES are one state,
    and so are 1 and 1.0, and texts that differ in kinds of space."""
    lowered = {text.lower() for text in rows_of}
    truths = {w for pair in TRUTH_WORDS if lowered >= {*pair} or lowered <= {*pair} for w in pair}
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for text in rows_of:
        key = " ".join(text.translate(_NARROW).split())
        if whole := _WHOLE_WITH_POINT.fullmatch(key):
            key = whole[1]
        groups[key.lower() if key.lower() in truths else key].append(text)
    spellings = {}
    for key, texts in groups.items():
        commonest = max(texts, key=rows_of.__getitem__)
        is_usual = rows_of[commonest] > _USUAL * sum(rows_of[text] for text in texts)
        spellings.update(dict.fromkeys(texts, commonest if is_usual or len(texts) == 1 else key))
    return spellings


def refuse_near_twins(name: str, states: Sequence[str]) -> None:
    """Aa and AA are two genotypes, and 250.1 and 250.10 two diagnoses, but either may be a slip."""
    seen: dict[str | float, str] = {}
    for state in states:
        folded = unicodedata.normalize("NFKC", state).casefold().rstrip(".") or state
        first = seen.setdefault(float(state) if NUMBER.fullmatch(state) else folded, state)
        if first != state:
            raise InputError(
                f"the column {label(name)} has both {quoted(first)} and {quoted(state)}, which "
                "differ only in how they are written. Spell them alike, or pass "
                f"{option('exact_states', True)} if they are different states."
            )
