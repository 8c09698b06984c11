"""A text file to a frame of cells: its encoding, its separator and its header."""

import codecs
import re
from dataclasses import dataclass, replace

import polars as pl

from seqcast.errors import InputError
from seqcast.tables.grid import Grid
from seqcast.tables.layout import SAMPLE_ROWS, Layout, find_layout, header_names
from seqcast.tables.limits import check_columns
from seqcast.tables.names import clean_names, find_column, is_time_name
from seqcast.tables.options import Origin

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
_SEPARATORS = ("\t", ";", "|", ",")
# Aligned columns: two spaces or more, any space but that before a clock, or any space.
_GAPS = (r"[ \t]{2,}|\t", r"[ \t]++(?!\d\d?:\d\d|[AP]M\b)", r"[ \t]+")
_NO_SEPARATOR = "\x1f"
_SAMPLE_BYTES = 2**16
_LONGEST_SAMPLE = 2**23


@dataclass(frozen=True)
class _Sample:
    """The first rows under one separator, and the line on which each starts."""

    separator: str
    rows: list[list[str]]
    lines: list[int]
    layout: Layout

    @property
    def data_width(self) -> int:
        widths = sorted(len(row) for row in self.rows[self.layout.first_data :] if any(row))
        return widths[len(widths) // 2] if widths else 0

    @property
    def header_fits(self) -> bool:
        return self.layout.header is not None and len(self.rows[self.layout.header]) >= self.data_width


def read_delimited(data: bytes, origin: Origin, keep_text: frozenset[str]) -> Grid:
    data, encoding = _as_utf8(data, origin)
    origin = replace(origin, encoding=encoding)
    head = _head(data)
    if "\0" in head:
        raise InputError(
            f"{origin.name} holds NUL bytes, so it is damaged, not text, or needs --encoding. "
            "Save it again as CSV, xlsx or Parquet."
        )
    if head.lstrip()[:2] in ('{"', "{\n", "[{", "[\n", "<?", "<!", "<h", "<t"):
        raise InputError(f"{origin.name} is not a table of rows and columns. Save it as CSV, xlsx or Parquet.")
    sample, gap = _choose_separator(head)
    if not sample.layout.data_rows and _ends_in_a_wider_table(data, sample):
        raise InputError(
            f"The table in {origin.name} does not start within the limit of {SAMPLE_ROWS} lines or "
            f"{_SAMPLE_BYTES >> 10} KiB. Delete the lines above its header."
        )
    if gap is not None:
        data = _without_alignment(data.decode(errors="replace"), gap).encode()
    header = None if sample.layout.header is None else sample.lines[sample.layout.header] + 1
    separator = " " if gap else None if sample.separator == _NO_SEPARATOR else sample.separator
    origin = replace(origin, header_row=header, separator=separator)
    names = _header(sample)
    check_columns(len(names))
    frame = _read_rows(data, sample, names, keep_text, origin)
    return Grid(frame, names, sample.layout, origin, sample.lines[sample.layout.first_data] + 1)


def _as_utf8(data: bytes, origin: Origin) -> tuple[bytes, str]:
    is_ascii = data.isascii() and b"\0" not in data[:100]
    encoding = origin.encoding or ("utf-8" if is_ascii else _detect_encoding(data))
    try:
        encoding = codecs.lookup(encoding).name
        if not (encoding == "utf-8" and is_ascii):
            data = data.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8, gb18030, big5 or cp1252.") from None
    except UnicodeError as error:
        raise InputError(
            f"{origin.name} is not {encoding} text ({error}). Name its encoding with --encoding, "
            "or save it as CSV in UTF-8."
        ) from None
    if data.count(b"\r", 0, _SAMPLE_BYTES) > 2 * data.count(b"\n", 0, _SAMPLE_BYTES) + 1:
        data = data.replace(b"\r", b"\n")
    return data, encoding


def _detect_encoding(data: bytes) -> str:
    import chardet

    return chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))["encoding"] or "utf-8"


def _head(data: bytes) -> str:
    """The first lines: fewer of them if they are long."""
    end = 0
    for line in range(SAMPLE_ROWS):
        if line >= 12 and end > _SAMPLE_BYTES:
            break
        end = data.find(b"\n", end) + 1 or len(data)
    return data[: min(end, _LONGEST_SAMPLE)].decode(errors="replace")


def _ends_in_a_wider_table(data: bytes, start: _Sample) -> bool:
    last_lines = b"\n".join(data[-_SAMPLE_BYTES:].splitlines()[1:][-20:])
    end = _choose_separator(last_lines.decode(errors="replace"))[0]
    return end.layout.data_rows > 1 and end.data_width > start.data_width


def _without_alignment(text: str, gap: str) -> str:
    return re.sub(gap, "\t", re.sub(r"(?m)^[ \t#]+|(?<![ \t\r])[ \t\r]++$", "", text))


def _split(text: str, separator: str) -> _Sample:
    mark = re.escape(separator)
    cell = re.compile(rf' *+"((?:[^"]++|"")*+)" *+\r*({mark}|\n|\Z)|([^{mark}\n]*+)({mark}|\n|\Z)')
    rows: list[list[str]] = [[]]
    lines, line = [0], 0
    for quoted, quoted_end, bare, bare_end in cell.findall(text.rstrip("\r\n")):
        rows[-1].append(quoted.replace('""', '"') or bare.rstrip("\r"))
        line += quoted.count("\n")
        if (quoted_end or bare_end) != separator:
            line += 1
            if not (quoted_end or bare_end):
                break
            rows.append([])
            lines.append(line)
    layout = find_layout(rows)
    # Some exports part their names with tabs or spaces, whatever parts their data.
    if layout.header is None and layout.first_data and len(above := rows[layout.first_data - 1]) == 1:
        names = above[0].split("\t" if "\t" in above[0] else None)
        if len(names) == len(rows[layout.first_data]) > 1 and ("\t" in above[0] or is_time_name(names[0])):
            rows[layout.first_data - 1], layout = names, replace(layout, header=layout.first_data - 1)
    return _Sample(separator, rows, [*lines, line], layout)


def _choose_separator(head: str) -> tuple[_Sample, str | None]:
    """The first separator that splits most rows and their header alike, and the gap of aligned columns."""
    marked = [_split(head, mark) for mark in _SEPARATORS if mark in head]
    most = max((sample.layout.data_rows for sample in marked if sample.data_width > 1), default=0)
    marked = [sample for sample in marked if sample.data_width > 1 and sample.layout.data_rows >= 0.8 * most]
    for sample in marked:
        if sample.header_fits and most:
            return sample, None
    whole = _split(head, _NO_SEPARATOR)
    if whole.header_fits and whole.layout.data_rows >= max(most, 1) and _is_one_name(whole, head, bool(marked)):
        return whole, None
    aligned = [(_split(_without_alignment(head, gap), "\t"), gap) for gap in _GAPS]
    aligned = [pair for pair in aligned if pair[0].data_width > 1 and pair[0].layout.data_rows >= max(most, 1)]
    if exact := [pair for pair in aligned if pair[0].header_fits and len(_header(pair[0])) == pair[0].data_width]:
        return max(exact, key=lambda pair: pair[0].data_width)
    if marked:
        return marked[0], None
    if aligned:
        return aligned[-1] if aligned[-1][0].layout.header is None else aligned[0]
    return whole, None


def _is_one_name(whole: _Sample, head: str, has_marks: bool) -> bool:
    """Whether the header is that of one column, whose commas are then decimal commas."""
    header = whole.rows[whole.layout.header or 0][0].strip()
    is_aligned = re.search(r"\d [-\d]+ \d|\d  ", head) or (" " in header and not has_marks)
    return not is_aligned and not any(mark in header for mark in _SEPARATORS)


def _header(sample: _Sample) -> list[str]:
    if sample.layout.header is None:
        return [""] * max(map(len, sample.rows[sample.layout.first_data :]), default=0)
    names = header_names(sample.rows, sample.layout)
    names[0] = re.sub(r"^#\s+(?=\S)", "", names[0])
    rows = [row for row in sample.rows[sample.layout.first_data :] if any(row)]
    # R writes no name above its row names.
    if rows and all(len(row) == len(names) + 1 and row[0] == str(place) for place, row in enumerate(rows, 1)):
        return ["", *names] if any(row[-1] for row in rows) else names
    return names


def _read_rows(
    data: bytes, sample: _Sample, header: list[str], keep_text: frozenset[str], origin: Origin
) -> pl.DataFrame:
    """All rows as text, but for columns of plain decimals. One more column catches cells past the header."""
    names = clean_names([*header, ""])
    rows = sample.rows[sample.layout.first_data :]
    kept = {find_column(name, names) for name in keep_text}
    text = dict.fromkeys(names, pl.String)
    typed = {name: pl.Float64 for place, name in enumerate(names) if name not in kept and _is_decimal(rows, place)}
    if sample.separator != ",":
        typed = {} if any("," in cell for row in rows for cell in row[:200] if len(cell) < 30) else typed
    elif b', "' in data[:_SAMPLE_BYTES] and b',"' not in data[:_SAMPLE_BYTES]:
        data = re.sub(rb', +"', b',"', data)
    problem = ""
    # Last come files where a quote is only a character, as in 5" of rain.
    for schema, quote in ((text | typed, '"'), (text, '"'), (text, None)):
        if quote is None and re.search(rb'(?m)(^|%b)"' % re.escape(sample.separator.encode()), data):
            break
        try:
            return pl.read_csv(
                data,
                has_header=False,
                separator=sample.separator,
                quote_char=quote,
                skip_lines=sample.lines[sample.layout.first_data],
                schema=schema,
                truncate_ragged_lines=True,
                missing_columns="insert",
                raise_if_empty=False,
            )
        except pl.exceptions.PolarsError as error:
            problem = str(error).splitlines()[0][:200]
    raise InputError(f"{origin.name} cannot be split into cells ({problem}). Look for a quote that is never closed.")


def _is_decimal(rows: list[list[str]], place: int) -> bool:
    cells = [row[place] for row in rows if place < len(row) and row[place]]
    plain = all(re.fullmatch(r"-?\d{1,15}(\.\d+)?([eE][-+]?\d+)?", cell) for cell in cells)
    return plain and any(re.search(r"\.(\d\d?|\d{4,})$|^-?0\.", cell) for cell in cells)
