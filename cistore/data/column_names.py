"""What a column's name suggests that it holds."""

import re

_BEFORE, _AFTER = r"(?:.*[\W_])?", r"(?:[\W_].*)?"
_NUMBERED = r"[\W_]?(?:id|no|nr|num|number|code)"
_SURE_UNITS = "subject|subj|patient|participant|respondent|person|individual|cluster|psu"
# Alone, these may also be a size or a kind, as in years of school.
_OTHER_UNITS = (
    "household|family|school|litter|animal|mouse|rat|chick|firm|company|user|customer|student|"
    "child|mother|couple|village|pair|twin|classroom|district|plant|tree|seed|plot|rabbit|dog|pig|"
    "cow|cage|nest|batch"
)
_SHORT_UNITS = "p|s|pt|pat|usubj|hh|fam|sch|pers|resp|case"

IDENTIFIER = re.compile(rf"(?i:{_BEFORE}(id|uuid|key|index|seqn|unnamed: 0))|.*[a-z](Id|ID)")
# With even a few values, these name the units that rows belong to.
UNIT = re.compile(rf"(?i:id|(?:{_SURE_UNITS})(?:{_NUMBERED})?|(?:{_OTHER_UNITS}){_NUMBERED})")
# With few values, these are more likely a kind, as in party_id.
_UNIT_IF_MANY = re.compile(
    rf"(?i:{_BEFORE}(?:id|uuid|seqn)|id[\W_].*|idno|{_OTHER_UNITS}|(?:{_SHORT_UNITS}){_NUMBERED})"
    r"|.*[a-z](Id|ID)"
)
# Many whole numbers under such a name are labels, and their order means nothing.
_PLACES = (
    "stratum|strata|site|cent(?:er|re)|region|state|province|county|country|zip|fips|tract|puma"
)
CODE = re.compile(
    rf"(?i:(?:{_PLACES})(?:{_NUMBERED})?|postcode|.*(?<!of)[\W_]code)|.*[a-z](?<!Of)Code"
)
TIME = re.compile(
    rf"(?i:t|yr|{_BEFORE}(?:year|date|datetime|timestamp)|(?:date|timestamp){_AFTER}"
    r"|time|quarter|month|week|day|hour|period)"
)
AGE = re.compile(rf"(?i:{_BEFORE}age{_AFTER})")
# These count a unit's rows.
_OCCASION = re.compile(r"(?i:wave|visit|occasion|session|round|trial)")
# A date of birth is a trait of a case, and not the time at which it was seen.
BIRTH = re.compile(r"(?i:.*(?:birth|born|dob).*)")


def may_name_units(name: str) -> bool:
    """Whether, with enough values, it would be taken for the name of each row's cluster."""
    return bool(UNIT.fullmatch(name) or _UNIT_IF_MANY.fullmatch(name))


def may_order(name: str) -> bool:
    """Whether it is named like a time, or like the count of a unit's rows."""
    return bool(TIME.fullmatch(name) or _OCCASION.fullmatch(name))
