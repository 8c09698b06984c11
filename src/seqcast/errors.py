"""The one error that seqcast raises for a mistake in a file, a flag or a setting."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A user's mistake. Its message names the cause and the next step."""


def unknown_name(kind: str, name: str, choices: Iterable[str], most_listed: int = 30) -> InputError:
    """The error for a column, model, setting or layer that does not exist, with the nearest names."""
    names = list(choices)
    by_folded = {choice.casefold(): choice for choice in names}
    nearest = [by_folded[match] for match in difflib.get_close_matches(name.casefold(), by_folded, n=3)]
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    listed = ", ".join(map(repr, names[:most_listed])) + (", ..." if len(names) > most_listed else "")
    return InputError(f"There is no {kind} {name!r}.{hint} Choose from: {listed or 'none'}.")


def missing_extra(extra: str, purpose: str) -> InputError:
    return InputError(
        f'{purpose} needs the {extra} extra. Run pip install ".[{extra}]" in the seqcast checkout, '
        f'or pip install "seqcast[{extra}] @ git+URL" with its git URL.'
    )
