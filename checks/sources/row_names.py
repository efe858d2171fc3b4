"""Ids and links for the sources where only the owner knows them."""

from collections.abc import Callable
from urllib.parse import quote

from checks.readings import Reading, Row
from checks.rules import find_column
from checks.rules.templates import Slot, columns_in, pieces_of
from checks.settings import Section


class RowNames(Section):
    id: str | None = None
    """The column that names a row for good, or several in braces: "{shop}-{number}"."""
    link: str | None = None
    """Where a person sees one row, with columns in braces: "https://example.com/deals/{id}"."""

    def name_rows(self, reading: Reading) -> Reading:
        if self.id:
            id_of = _filler(self.id, reading, str)
            for row in reading.rows:
                row.id = id_of(row)
        if self.link:
            only_a_column = len(pieces_of(self.link)) == 1
            link_of = _filler(self.link, reading, str if only_a_column else in_address)
            for row in reading.rows:
                link = link_of(row) or ""
                row.link = link if link.startswith(("https://", "http://")) else None
        return reading


def in_address(value: str) -> str:
    """Keep a value as text. `quote` leaves dots alone, and ".." would climb out of the path."""
    return quote(value, safe="") if value.strip(".") else value.replace(".", "%2E")


def filled(template: str, value_of: Callable[[str], str]) -> str:
    pieces = pieces_of(template)
    return "".join(value_of(p.column) if isinstance(p, Slot) else p for p in pieces)


def _filler(
    template: str, reading: Reading, spell: Callable[[str], str]
) -> Callable[[Row], str | None]:
    if not columns_in(template) and "://" not in template:
        template = f"{{{template}}}"
    headers = {name: find_column(name, reading) for name in columns_in(template)}

    def fill(row: Row) -> str | None:
        if not all(row.cells[header] for header in headers.values()):
            return None
        return filled(template, lambda name: spell(row.cells[headers[name]]))

    return fill
