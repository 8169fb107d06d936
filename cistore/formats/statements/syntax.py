"""One statement as text, in any of the accepted notations."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, NoReturn

from cistore.errors import InputError
from cistore.model import limits
from cistore.model.names import clean, first_repeat
from cistore.model.spelling import BARE_CHARACTER, label, quoted
from cistore.model.statement import Among, Statement

INDEPENDENT = r"_\|\|_|_\|_|[⟂⊥]{1,2}|⫫|\\perp(?:(?:\\!)*\s*\\perp)?|\\indep"
DEPENDENT = r"_/\|\|?_|[⟂⊥⫫]{1,2}\u0338|\\not(?:\\!|\s)*(?:\\perp(?:(?:\\!)*\s*\\perp)?|\\indep)"
_TOKEN = re.compile(
    rf"""\s*(?:
      (?P<end>\#.*|\Z)
    | (?P<dependent>{DEPENDENT})
    | (?P<independent>{INDEPENDENT})
    | (?P<bar>\||\\mid)
    | (?P<empty>∅|\\emptyset)
    | (?P<quoted>"(?:[^"\\]|\\.)*+"|“[^”]*”)
    | (?P<bare>(?:(?!_/?\|\|?_){BARE_CHARACTER})++)
    | =\s*(?P<state>[^\s,;|(){{}}"“\#]+)
    | (?P<mark>.))""",
    re.VERBOSE | re.DOTALL,
)
_PREFIXES = re.compile(r"(?:\s*(?:stable|not)\s*:)*", re.IGNORECASE)
_BEFORE_COMMENT = re.compile(r'(?:[^"“#]++|"(?:[^"\\]|\\.)*+"|“[^”]*”)*+#')
# The search for a repair counts weights in millionths, so a lighter one could cost nothing.
_LEAST_WEIGHT = 1e-6
_GREATEST_WEIGHT = 1e6
DECLARATION = re.compile(r"\s*variables(?P<only>\s+only)?\s*:", re.IGNORECASE)
STATES = re.compile(r"\s*states\s*:", re.IGNORECASE)

# Turns an unquoted name inside I(...) into the variables that it stands for.
Speller = Callable[[str], list[str]]


class _Token(NamedTuple):
    kind: str
    text: str


def parse_weighted(text: str, spell: Speller) -> tuple[Statement, float | None] | None:
    """The statement on a line with any weight, or None if the line is blank or a comment."""
    match = _PREFIXES.match(text)
    prefixes = match[0] if match else ""
    parser = _Parser(text[len(prefixes) :])
    if parser.at("end") and not prefixes:
        return None
    return parser.statement(prefixes.lower(), spell)


def parse_statement(text: str, spell: Speller = lambda name: [name]) -> Statement | None:
    """The statement on a line without its weight, or None if the line is blank or a comment."""
    parsed = parse_weighted(text, spell)
    if parsed is None:
        return None
    statement, _ = parsed
    return statement


def parse_stored(text: str) -> Statement:
    """A statement that cistore wrote."""
    return _Parser(text.removeprefix("stable: ")).statement(
        "stable" * text.startswith("stable: "), lambda name: [name]
    )[0]


def split_comment(line: str) -> tuple[str, str]:
    """What comes before a # that is outside quotes, and what follows it."""
    before = _BEFORE_COMMENT.match(line)
    return (line[: before.end() - 1], line[before.end() :]) if before else (line, "")


def parse_names(text: str) -> list[str]:
    """The names in a list with commas between them, which may be empty."""
    parser = _Parser(text)
    names = [] if parser.at("end") else parser.names()
    parser.expect("end", "a comma")
    return names


def parse_states(line: str) -> tuple[str, tuple[str, ...]] | None:
    """The variable and the states of a line such as `states: shift = day, night`, if it is one."""
    start = STATES.match(line)
    return _Parser(line[start.end() :]).states() if start else None


def _tokens(text: str) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or ""
        tokens.append(_Token(match[kind] if kind == "mark" else kind, match[kind]))
    return tokens


class _Parser:
    def __init__(self, text: str) -> None:
        # Reversed, so that the next token is the last, and can be popped.
        self._tokens = _tokens(text)[::-1]
        self._spell: Speller = lambda name: [name]
        self._context: list[tuple[str, str]] = []
        self._within: list[Among] = []
        self._denials = 0

    def at(self, *kinds: str) -> bool:
        return self._tokens[-1].kind in kinds

    def accept(self, kind: str) -> bool:
        is_next = self.at(kind)
        if is_next and kind != "end":
            self._tokens.pop()
        return is_next

    def expect(self, kind: str, what: str) -> None:
        if not self.accept(kind):
            self._fail(what)

    def _fail(self, what: str) -> NoReturn:
        shown = "the end of the line" if self.at("end") else quoted(self._tokens[-1].text[:40])
        hint = "Write a statement as: a _||_ b, c | d"
        if self.at("bare", ":", "(", ")"):
            hint = "Put commas between names, and double quotes around a name with spaces or signs."
        raise InputError(f"expected {what}, but found {shown}. {hint}")

    def _accept_relation(self) -> bool:
        if self.accept("dependent"):
            self._denials += 1
            return True
        return self.accept("independent")

    def _weight(self) -> float | None:
        if not (self.at("bare") and self._tokens[-1].text.startswith("@")):
            return None
        text = self._tokens.pop().text[1:]
        if not text and self.at("bare"):
            text = self._tokens.pop().text
        with suppress(ValueError):
            if _LEAST_WEIGHT <= float(text) <= _GREATEST_WEIGHT:
                return float(text)
        raise InputError("a weight is a number from 0.000001 to 1000000, as in: a _||_ b @ 2.5")

    def statement(self, prefixes: str, spell: Speller) -> tuple[Statement, float | None]:
        stable = "stable" in prefixes
        self._denials = prefixes.count("not")
        if [token.text for token in self._tokens[-2:]] == ["(", "I"]:
            del self._tokens[-2:]
            bracketed = True
            self._spell = spell
            a, b = self._paper_sides()
        else:
            bracketed = self.accept("(")
            a = self.names()
            if not self._accept_relation():
                self._fail("_||_")
            b = self.names()
        given: list[str] = []
        if self.accept("bar") and not self.accept("empty") and not self.at("end", ")"):
            given = self.names(with_states=True)
        if bracketed:
            self.expect(")", '")"')
        weight = self._weight()
        self.expect("end", "a comma or the end of the statement")
        if self._denials > 1:
            raise InputError("it is denied twice. Write a dependence as: not: a _||_ b | c")
        if self._denials and stable:
            raise InputError("a dependence cannot be stable. State it for each conditioning set.")
        statement = Statement.of(
            a, b, given, stable=stable, context=self._context, within=self._within
        )
        if self._denials:
            statement = statement.negated()
        return statement, weight

    def states(self) -> tuple[str, tuple[str, ...]]:
        name = self._name() if self.at("bare", "quoted") else None
        if name is None or not self.at("state", "="):
            raise InputError(
                "give one variable and all its states, as in: states: shift = day, night"
            )
        states = self.names() if self.accept("=") else [clean(self._tokens.pop().text)]
        if self.accept(","):
            states += self.names()
        self.expect("end", "a comma or the end of the states")
        if repeat := first_repeat(states):
            raise InputError(f"{label(name)} has the state {quoted(repeat)} twice.")
        if len(states) < 2:
            raise InputError(f"{label(name)} needs at least two states. List them all.")
        limits.require_at_most(len(states), limits.STATES, f"states of {label(name)}")
        return name, tuple(states)

    def _paper_sides(self) -> tuple[list[str], list[str]]:
        groups = self._groups()
        if self.accept(";") or self._accept_relation():
            return [name for group in groups for name in group], self.names()
        if len(groups) != 2:
            raise InputError(
                "I(...) needs exactly two sides. Group them, as in I({a, b}, c | d) or "
                "I(a, b; c | d)."
            )
        return groups[0], groups[1]

    def names(self, with_states: bool = False) -> list[str]:
        return [name for group in self._groups(with_states) for name in group]

    def _groups(self, with_states: bool = False) -> list[list[str]]:
        groups: list[list[str]] = []
        while not groups or self.accept(","):
            if not self.accept("{"):
                groups.append(self._member(with_states))
                continue
            group = [] if self.at("}") else self._member(with_states)
            while self.accept(","):
                group += self._member(with_states)
            self.expect("}", '"}"')
            groups.append(group)
        return groups

    def _member(self, with_states: bool) -> list[str]:
        bare = self.at("bare")
        name = self._name()
        if with_states and self.at("bare") and self._tokens[-1].text in ("in", "not"):
            self._set_of_states(name)
            return []
        if not self.at("state", "="):
            return self._spell(name) if bare else [name]
        if not with_states:
            raise InputError('a state can be fixed only after "|", as in: a _||_ b | c=yes')
        state = self._name() if self.accept("=") else clean(self._tokens.pop().text)
        self._context.append((name, state))
        return []

    def _set_of_states(self, name: str) -> None:
        outside = self._tokens.pop().text == "not"
        if outside and (not self.at("bare") or self._tokens.pop().text != "in"):
            self._fail('"in"')
        self.expect("{", '"{"')
        states = {self._name(): None}
        while self.accept(","):
            states[self._name()] = None
        self.expect("}", '"}"')
        if len(states) == 1 and not outside:
            self._context.append((name, next(iter(states))))
        else:
            self._within.append(Among(name, tuple(states), outside))

    def _name(self) -> str:
        if not self.at("bare", "quoted"):
            self._fail("a name")
        kind, text = self._tokens.pop()
        if not text.startswith('"'):
            return clean(text if kind == "bare" else text[1:-1])
        try:
            return clean(json.loads(text, strict=False))
        except json.JSONDecodeError:
            raise InputError(f"in {text}, write a backslash as two.") from None
