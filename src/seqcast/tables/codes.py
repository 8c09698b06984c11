"""Numbers that stand for a missing value."""

import numpy as np
import polars as pl

from seqcast.tables.durations import commonest
from seqcast.tables.marks import Marks

type Range = tuple[float, float]

_BOTH_SIGNS = (99, 99.9, 99.99, 999, 999.9, 999.99, 6999, 7999, 9999, 9999.9, 99999, 999999, 32767)
CUSTOMARY_CODES = np.array(
    [*_BOTH_SIGNS, *np.negative(_BOTH_SIGNS), -200, -999.25, -8888, -32768, 32766, 65535, 999990, 999998]
)
# Scientific formats fill with numbers like 9.97e36, and no model could compute with one.
_FILL_VALUE = 1e30
_MOST_CODES = 4


def find_codes(column: pl.Series, witnesses: list[pl.Series], marks: Marks, known: Range | None) -> list[float]:
    """The column's extremes that are customary codes and lie far from its real values.

    `known` is the range of real values in the file that a model was trained on. Zero is a code only where its
    rows are missing in one of the `witnesses`: the columns that have missing cells.
    """
    codes: list[float] = []
    real = column
    for is_low in (True, False):
        while len(codes) < _MOST_CODES and isinstance(extreme := real.min() if is_low else real.max(), float):
            if (known and known[0] <= extreme <= known[1]) or extreme in marks.real_numbers:
                break
            is_zero = is_low and extreme == 0
            if not (_marked_elsewhere(column, witnesses) if is_zero else is_customary(extreme)):
                break
            rest = real.filter(real != extreme)
            # Two codes in one column must not hide each other.
            others = rest.filter(~rest.is_in(CUSTOMARY_CODES[abs(CUSTOMARY_CODES) >= 999]))
            if abs(extreme) < _FILL_VALUE and not _is_far(
                extreme, np.concatenate([others.to_numpy(), known or ()]), is_low
            ):
                break
            codes.append(extreme)
            real = rest
    return codes


def is_customary(value: float) -> bool:
    return abs(value) >= _FILL_VALUE or bool((abs(CUSTOMARY_CODES - value) < 0.001).any())


def _is_far(code: float, real: np.ndarray, is_low: bool) -> bool:
    if len(real) == 0:
        return abs(code) >= 999
    # Seen from the code, with the nearest real value first.
    distances = np.sort(real - code if is_low else code - real)
    gap = distances[0]
    if code == 0:
        tail = distances[len(distances) // 20] - gap
    elif code > 0:
        tail = distances[len(distances) // 2] - gap
    else:
        # A column with other negative values, as power prices have, may well reach this far.
        tail = 2 * (distances[len(distances) // 20] - gap) if gap < -code else 0
    if gap <= max(tail, 0.4 * abs(code)):
        return False
    # A column of a few levels, such as prices of 49 and 99, has wide gaps everywhere.
    spacings = np.diff(np.unique(distances)[:50])
    if len(spacings) < 4:
        return code != 0 and (code < 0 or gap > (0.9 if code > 100 else 0.95) * code)
    return bool(gap > 10 * np.median(spacings))


def _marked_elsewhere(column: pl.Series, witnesses: list[pl.Series]) -> bool:
    if not witnesses:
        return False
    zero = (column == 0).fill_null(False)
    # Nights and closing days come round on a schedule, and suspensions do not.
    returns = np.diff(np.flatnonzero(np.diff(zero.to_numpy().astype(np.int8)) == 1))
    if len(returns) >= 4 and zero.sum() * 10 > len(zero) and commonest(returns)[1] > 0.6:
        return False
    for other in witnesses:
        missing = other.is_null()
        with_zero, zeros = int((missing & zero).sum()), int(zero.sum())
        if with_zero >= 0.9 * zeros and other.null_count() - with_zero < 0.5 * (len(column) - zeros):
            return True
    return False
