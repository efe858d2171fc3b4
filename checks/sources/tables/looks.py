"""What a cell looks like, as far as that tells a table's rows from what surrounds them."""

import re
from collections.abc import Iterable, Sequence

Cells = Sequence[str]

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹]|[A-Z]{3}\s|\s?(?:[A-Z]{3}|kr\.?|zł))"
_FIGURE = re.compile(rf"[-−+(]?{_CURRENCY}?\s?[-−(]?\d[\d.,'’\s]*{_CURRENCY}?\s?[%)-]?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_EMAIL = re.compile(r"[^@\s]{1,64}@[^@\s.]+\.\S+")


def filled(cells: Cells) -> list[str]:
    return [text for cell in cells if (text := cell.strip())]


def column_at(position: int, rows: Iterable[Cells]) -> list[str]:
    return [cells[position].strip() if position < len(cells) else "" for cells in rows]


def column_letters(position: int) -> str:
    """Give "A" for 0 and "AA" for 26."""
    before, last = divmod(position, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)


def is_figure(text: str) -> bool:
    return len(text) < 40 and bool(_FIGURE.fullmatch(text))


def is_data(text: str) -> bool:
    """Whether it is a number, date, code or email address, which columns are seldom called."""
    text = text[:100]
    digits, letters = sum(map(str.isdigit, text)), sum(map(str.isalpha, text))
    return digits > letters or is_figure(text) or bool(_EMAIL.fullmatch(text))


def holds_data(column: Cells) -> bool:
    values = filled(column)
    return bool(values) and sum(map(is_data, values)) >= 0.8 * len(values)


def could_be_header(cells: Cells) -> bool:
    names = filled(cells)
    return not names[0].endswith(":") and not any(
        is_data(name) and not _YEAR.fullmatch(name) for name in names
    )
