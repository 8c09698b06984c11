"""The day that a piece of text names, however it is spelled."""

import datetime as dt
import re
import unicodedata
from functools import lru_cache

EPOCH = dt.date(1970, 1, 1)
SPREADSHEET_DAY_ZERO = (dt.date(1899, 12, 30) - EPOCH).days
DATE_ORDERS = ("dmy", "mdy", "ymd")

# The clock that may end a stamp. Python and Polars both read this pattern.
CLOCK = (
    r"(?P<before>上午|下午)?\s*(?P<hour>\d{1,2})(?:[:：时点h](?P<minute>\d{1,2})?分?|\.(?P<dotted>\d{2}))?"
    r"(?:[:：.]?(?P<second>\d{1,2})秒?(?:[.,](?P<fraction>\d{1,9}))?)?\s*(?P<half>[ap]\.?m\.?)?"
    r"\s*(?P<zone>z|utc|gmt|[a-z]{1,3}[sd]?t)?\s*(?P<offset>[+-]\d{1,2}(?::?\d{2})?)?(?:\s*utc)?"
)
# The shortest date, then what may be a clock. A clock with no colon must follow a whole date.
DATE_THEN_CLOCK = (
    r"^(?:(?P<date>.*?[^\s,_t:])(?:[\s,_t]+|\s+(?:at|-)\s+)(?P<clock>(?:[上下]午\s*)?\d{1,2}(?:[:：时点]|\s*[ap]m).*)"
    r"|(?P<whole>\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{8})[\s_t:-]+(?P<bare>\d.*)"
    r"|(?P<chinese>.*日)(?P<close>[上下\d].*))$"
)
# Each pattern's groups, in the given order, make a plain date and clock.
RESPELLINGS = (
    # A span from one date to another stands for its start.
    (
        r"^(.{8,}?)(?:\s+(?:-|–|to)\s+|\s*[~至]\s*|/)"
        r"(?:\d{4}[-./]\d\d?[-./]\d|\d\d?[-./]\d\d?[-./]\d\d).*$",
        (1,),
    ),
    (r"^(\d{8}|\d\d[a-z]{3}\d{4}):?(\d\d:.*)$", (1, 2)),  # 2024011513:30 and 15jan2024:13:30
    (r"^(\D+\d\d?) (\d\d:.*) (\d{4})$", (1, 3, 2)),  # mon jan 15 13:30:00 2024
    (r"^(\d{4}) ?\[\w+\]$", (1,)),  # 2024 [yr2024]
)

_MONTH_NAMES = (
    "january jan januar janvier janv enero ene janeiro gennaio gen januari",
    "february feb februar fevrier fevr fev febrero fevereiro febbraio februari",
    "march mar marz mrz mars marzo marco maart mrt",
    "april apr avril avr abril abr aprile",
    "may mai mayo maio maggio mag mei",
    "june jun juni juin junio junho giugno giu",
    "july jul juli juillet juil julio julho luglio lug",
    "august aug aout agosto ago augustus",
    "september sep sept septembre septiembre setembro settembre set",
    "october oct oktober okt octobre octubre outubro out ottobre ott",
    "november nov novembre noviembre novembro",
    "december dec dezember dez decembre diciembre dic dezembro dicembre",
)
MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_FILLER = re.compile(
    r"\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b|(星期|周|,)[一二三四五六日天]"
    r"|(?<=\d)(st|nd|rd|th)\b|\b(of|de)\b|[年日号份]|月|(?<=\d{4})-?mm?(?=\d)"
)
_QUARTER = re.compile(
    r"(?P<year>\d{4})\W*(?:[qk]|第?(?:1-)?(?=.季))(?P<quarter>[1-4])(?:季度?)?"
    r"|q(?P<q2>[1-4])\W*(?P<y2>\d{4}|\d\d)"
    r"|(?P<q3>[1-4])q\W*(?P<y3>\d{4}|\d\d)"
)
_WEEK = re.compile(r"(\d{4})\W*w(\d\d?)(?:-([1-7]))?")
_SPLIT = re.compile(DATE_THEN_CLOCK)
CENTURY_PIVOT = 50


def parse_day(text: str, order: str) -> int | None:
    """Days since 1970. `order` matters only where the spelling leaves it open."""
    plain = _plain(text)
    try:
        day = _period(plain) or _calendar_day(plain, order)
    except ValueError, OverflowError:
        return None
    return None if day is None else (day - EPOCH).days


@lru_cache(maxsize=4096)
def looks_like_date(text: str) -> bool:
    """Whether text that is not a plain number is a date, with or without a clock."""
    if len(text) > 64:
        return False
    text = text.strip().lower()
    for pattern, groups in RESPELLINGS:
        if match := re.match(pattern, text):
            text = " ".join(match[group] for group in groups)
    if match := _SPLIT.match(text):
        text = match["date"] or match["whole"] or match["chinese"]
    return any(parse_day(text, order) is not None for order in DATE_ORDERS)


def period_months(text: str) -> int:
    """How many months a date stands for: 12 for `2024`, 3 for `2024 Q1`, 1 for `2024-01`, and 0 for a day."""
    plain = _plain(text)
    if _QUARTER.fullmatch(plain):
        return 3
    parts = re.findall(r"\d+|[a-z]+", plain)
    return 1 if len(parts) == 2 else 12 if re.fullmatch(r"\d{4}", plain) else 0


def _plain(text: str) -> str:
    return _FILLER.sub(" ", text.lower() if text.isascii() else _without_accents(text)).strip(" ,.'")


def _without_accents(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.lower())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub("[一二三四](?=季)", lambda match: str("一二三四".index(match[0]) + 1), plain)


def _year(digits: str) -> int:
    if len(digits) not in (2, 4):
        raise ValueError(digits)
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < CENTURY_PIVOT else 1900)


def _period(text: str) -> dt.date | None:
    """The first day of a quarter or an ISO week."""
    if match := _QUARTER.fullmatch(text):
        quarter = int(match["quarter"] or match["q2"] or match["q3"])
        return dt.date(_year(match["year"] or match["y2"] or match["y3"]), 3 * quarter - 2, 1)
    if match := _WEEK.fullmatch(text):
        return dt.date.fromisocalendar(int(match[1]), int(match[2]), int(match[3] or 1))
    return None


def _calendar_day(text: str, order: str) -> dt.date | None:
    if not re.fullmatch(r"[0-9a-z][0-9a-z\s,./'-]*", text):
        return None
    numbers, names = re.findall(r"\d+", text), re.findall(r"[a-z]+", text)
    if names:
        return _with_month_name(MONTHS[names[0]], numbers, order) if names[1:] == [] and names[0] in MONTHS else None
    match numbers:
        case [digits] if len(digits) in (4, 6, 8):
            year, month, day = digits[:4], digits[4:6] or "1", digits[6:] or "1"
        case [one, other] if {len(one), len(other)} in ({1, 4}, {2, 4}):
            (month, year), day = sorted(numbers, key=len), "1"
        case [year, month, day] if len(year) == 4 or (order == "ymd" and len(day) <= 2):
            pass
        case [day, month, year] if order == "dmy":
            pass
        case [month, day, year] if order == "mdy":
            pass
        case _:
            return None
    return dt.date(_year(year), int(month), int(day)) if _year(year) >= 1000 else None


def _with_month_name(month: int, numbers: list[str], order: str) -> dt.date | None:
    match numbers:
        case [year]:
            return dt.date(_year(year), month, 1)
        case [year, day] if len(year) == 4 or (order == "ymd" and len(day) <= 2):
            return dt.date(_year(year), month, int(day))
        case [day, year]:
            return dt.date(_year(year), month, int(day))
    return None
