"""How an option is declared. The Store's signatures and docstrings, the checks of values and the
command line are all made from those declarations."""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, wraps
from typing import Any, TypeVar, cast, get_args, get_type_hints

from cistore.errors import InputError
from cistore.model.suggestions import unknown_name
from cistore.usage import option

Method = TypeVar("Method", bound=Callable[..., Any])
Options = TypeVar("Options")
# Given an option's name and a value, it raises an InputError if that will not do.
Check = Callable[[str, Any], None]


class Form(Enum):
    """How a value is typed on the command line."""

    # A flag, a number or a text, as its type says.
    PLAIN = auto()
    FILE = auto()
    # A list, with an item each time that the option is repeated.
    REPEATED = auto()
    # A list of names, repeated or with commas between them.
    NAMES = auto()
    # A dictionary, with COLUMN=SCALE each time that the option is repeated.
    SCALES = auto()


@dataclass(frozen=True)
class Option:
    """`metavar` stands for the value in the help. Without the option that it `needs`, it could
    have no effect."""

    default: Any
    help: str
    metavar: str | None = None
    form: Form = Form.PLAIN
    check: Check | None = None
    needs: str | None = None


@cache
def declared_in(options: type) -> dict[str, tuple[Any, Option]]:
    """For each key of a TypedDict of options, its type and its declaration."""
    hints = get_type_hints(options, include_extras=True)
    return {name: get_args(hint) for name, hint in hints.items()}


def defaults(options: type[Options]) -> Options:
    """Every option at its default."""
    declared = declared_in(cast(type, options))
    return cast(Options, {name: spec.default for name, (_, spec) in declared.items()})


def changed(values: Mapping[str, object], options: type) -> list[str]:
    """Those of the options that are not at their default."""
    return [
        name
        for name, (_, spec) in declared_in(options).items()
        if not _is_default(values[name], spec)
    ]


def _is_default(value: object, spec: Option) -> bool:
    if spec.default is None:
        return value is None
    return not value if spec.default == () else bool(value == spec.default)


def with_options(method: Method) -> Method:
    """For a method that ends in `**options: Unpack[...]`. It gets every option, checked, and its
    signature and docstring list them."""
    signature = inspect.signature(method)
    *named, rest = signature.parameters.values()
    (options,) = get_args(rest.annotation)
    declared, unset = declared_in(options), defaults(options)

    @wraps(method)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for name, value in keywords.items():
            if name in declared:
                keywords[name] = _accepted(name, value, declared[name][1], keywords)
            elif name not in signature.parameters:
                raise TypeError(f"{method.__name__}() got an unexpected keyword argument {name!r}")
        return method(*arguments, **(unset | keywords))

    keyword_only = inspect.Parameter.KEYWORD_ONLY
    named += [
        inspect.Parameter(name, keyword_only, default=spec.default, annotation=kind)
        for name, (kind, spec) in declared.items()
    ]
    cast(Any, checked).__signature__ = signature.replace(parameters=named)
    checked.__doc__ = _with_help(method.__doc__ or "", declared)
    return cast(Method, checked)


def _accepted(name: str, value: Any, spec: Option, others: Mapping[str, object]) -> Any:
    if spec.needs and not _is_default(value, spec) and others.get(spec.needs) is None:
        raise InputError(f"{option(name)} does nothing here: it needs {option(spec.needs)}.")
    if spec.check and value is not None:
        spec.check(name, value)
    if spec.form in (Form.NAMES, Form.REPEATED) and isinstance(value, str):
        return [value]
    return value


def _with_help(docstring: str, declared: Mapping[str, tuple[Any, Option]]) -> str:
    text, prompt, example = inspect.cleandoc(docstring).partition(">>>")
    lines = "\n".join(f"{name}: {spec.help}" for name, (_, spec) in declared.items())
    return f"{text}Options:\n{textwrap.indent(lines, '    ')}\n\n{prompt}{example}"


def among(choices: Iterable[str], what: str) -> Check:
    """`what` is a phrase such as "a method of learning"."""
    listed = list(choices)

    def check(_: str, value: str) -> None:
        if value not in listed:
            raise unknown_name(str(value), what, listed)

    return check


def such_that(is_valid: Callable[[Any], bool], what: str) -> Check:
    """`what` is a phrase such as "a number from 0"."""

    def check(name: str, value: Any) -> None:
        if not is_valid(value):
            raise InputError(f"{option(name)} takes {what}.")

    return check
