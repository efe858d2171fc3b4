"""Text that names columns in braces: "SH-{Name}", "{Date:year} Q{Date:quarter}"."""

import re
from typing import NamedTuple

PARTS = ("year", "quarter", "month", "month_name", "day", "date", "number")

# Doubled braces and JSON objects are somebody else's syntax, and stay as they are.
_SLOT = re.compile(r"""(?<!\{)\{\s*([^{}\s"'][^{}]*)\}(?!\})""")


class Slot(NamedTuple):
    column: str
    part: str | None


def pieces_of(template: str) -> list[str | Slot]:
    """The fixed text and the slots, in order."""
    return [
        _slot(piece) if place % 2 else piece
        for place, piece in enumerate(_SLOT.split(template))
        if piece
    ]


def columns_in(template: str) -> list[str]:
    return [piece.column for piece in pieces_of(template) if isinstance(piece, Slot)]


def columns_named(name: str) -> list[str]:
    """The columns behind a name, which is one column's own or combines several."""
    return columns_in(name) or [name]


def _slot(inside: str) -> Slot:
    column, _, ending = inside.rpartition(":")
    part = ending.strip().lower().replace(" ", "_")
    if column and part in PARTS:
        return Slot(column.strip(), part)
    return Slot(inside.strip(), None)
