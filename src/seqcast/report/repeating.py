"""The Python call that repeats a run, for a result that came from no command."""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from typing import Any


def changed(settings: Any) -> dict[str, Any]:
    """The fields of a dataclass that are not at their defaults, with those of its `options`."""
    found: dict[str, Any] = {}
    for field in fields(settings):
        value = getattr(settings, field.name)
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if field.name == "options":
            found |= changed(value)
        elif str(value) != str(default):
            found[field.name] = (value[0] if len(value) == 1 else [*value]) if isinstance(value, tuple) else value
    return found


def python_call(kind: str, asked: Mapping[str, Any], function: str, path: str | None, test: Mapping[str, Any]) -> str:
    def keywords(given: Mapping[str, Any]) -> list[str]:
        return [f"{name}={value!r}" for name, value in given.items() if value is not None]

    arguments = ["model", repr(path) if path else "table", *keywords(test)]
    return f"model = seqcast.{kind}({', '.join(keywords(asked))})\nresult = seqcast.{function}({', '.join(arguments)})"
