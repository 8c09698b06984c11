"""The most that is read. Anything larger is refused before it fills memory."""

from seqcast.errors import InputError

FILE_BYTES = 4 * 2**30
UNPACKED_WORKBOOK_BYTES = 2 * 2**30
SHEET_CELLS = 100_000_000
PARQUET_CELLS = 1_000_000_000
COLUMNS = 10_000
CALENDAR_STEPS = 200_000_000
# A calendar that is almost all gaps is refused sooner: its step or some of its stamps are wrong.
SPARSE_CALENDAR_STEPS = 2_000_000
SPARSE_STEPS_PER_ROW = 100


def refuse_above(limit: int, amount: int, what: str, advice: str) -> None:
    if amount > limit:
        raise InputError(f"There are {amount:,} {what}, and the limit is {limit:,}. {advice}")


def check_columns(count: int) -> None:
    refuse_above(COLUMNS, count, "columns", "Put each stamp in a row, and tell series apart with --id.")
