"""Settings are frozen dataclasses whose annotations say what is allowed. This applies and checks them."""

import dataclasses
import math
import operator
from collections.abc import Iterable, Mapping
from types import NoneType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from seqcast.errors import InputError, unknown_name


@dataclasses.dataclass(frozen=True)
class Between:
    low: float
    high: float


type Count = Annotated[int, Between(1, 10**9)]
type Width = Annotated[int, Between(1, 4096)]
type Share = Annotated[float, Between(0, 0.95)]

MOST_LIST_ITEMS = 16


def flatten(settings: Any) -> dict[str, Any]:
    """Every setting by name, nested groups included. `configure` takes the result, also after JSON."""
    values: dict[str, Any] = {}
    for field in dataclasses.fields(settings):
        value = getattr(settings, field.name)
        values |= flatten(value) if dataclasses.is_dataclass(value) else {field.name: value}
    return values


def configure[S](settings: S, changes: Mapping[str, object]) -> S:
    """A copy with `changes` applied. Values may be typed, or text as it comes from `--set`."""
    names = flatten(settings)
    for name in changes:
        if name not in names:
            raise unknown_name("setting", name, names)
    return _apply(settings, changes)


def by_member(changes: Mapping[str, object], members: Iterable[str], default: str) -> dict[str, dict[str, object]]:
    """Sort `member.name` keys by member. A bare name goes to `default`, the model that was named."""
    sorted_changes: dict[str, dict[str, object]] = {member: {} for member in members}
    for key, value in changes.items():
        member, _, name = key.rpartition(".")
        if not member and default not in sorted_changes:
            raise InputError(
                f"{default!r} blends several models, so say whose setting {name!r} is, as MEMBER.{name}. "
                f"The members are {', '.join(sorted_changes)}."
            )
        if (member or default) not in sorted_changes:
            raise unknown_name(f"member of {default!r} called", member, sorted_changes)
        sorted_changes[member or default][name] = value
    return sorted_changes


def checked(name: str, value: object, annotation: Any) -> Any:
    """`value` as the annotated type, or an error that says what is allowed."""
    try:
        return _convert(value, annotation)
    except ValueError, TypeError:
        raise InputError(f"{name} must be {_describe(annotation)}, not {value!r}.") from None


def _apply(settings: Any, changes: Mapping[str, object]) -> Any:
    updates = {}
    for name, annotation in get_type_hints(type(settings), include_extras=True).items():
        if dataclasses.is_dataclass(group := getattr(settings, name)):
            updates[name] = _apply(group, changes)
        elif name in changes:
            updates[name] = checked(name, changes[name], annotation)
    return dataclasses.replace(settings, **updates)


def _parts(annotation: Any) -> tuple[Any, tuple[Any, ...]]:
    annotation = getattr(annotation, "__value__", annotation)
    return get_origin(annotation) or annotation, get_args(annotation)


def _convert(value: Any, annotation: Any) -> Any:
    kind, args = _parts(annotation)
    text = str(value).strip().lower()
    if kind is Union and NoneType in args:
        return None if text == "none" else _convert(value, args[0])
    if kind is Annotated:
        number = _convert(value, args[0])
        if args[1].low <= number <= args[1].high:
            return number
    elif kind is Literal and text in args:
        return text
    elif kind is tuple:
        is_listed = isinstance(value, Iterable) and not isinstance(value, str)
        items = list(value) if is_listed else text.strip("[]()").removesuffix(",").split(",")
        if 0 < len(items) <= MOST_LIST_ITEMS:
            return tuple(_convert(item, args[0]) for item in items)
    elif kind is bool and text in ("true", "false", "yes", "no", "1", "0"):
        return text in ("true", "yes", "1")
    elif kind is int:
        return int(text) if isinstance(value, str | bool) else operator.index(value)
    elif kind is float and math.isfinite(float(text)):
        return float(text)
    elif kind is str and text:
        return str(value)
    raise ValueError(value)


def _describe(annotation: Any) -> str:
    kind, args = _parts(annotation)
    if kind is Union:
        return f"{_describe(args[0])}, or none"
    if kind is Annotated:
        return f"{_describe(args[0])} from {args[1].low:,} to {args[1].high:,}"
    if kind is Literal:
        return f"one of {', '.join(args)}"
    if kind is tuple:
        return f"up to {MOST_LIST_ITEMS} values joined by commas, each {_describe(args[0])}"
    return {bool: "true or false", int: "a whole number", float: "a number", str: "some text"}[kind]
