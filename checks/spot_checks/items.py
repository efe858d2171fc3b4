"""What went in: the rows of a source as items, each with an identity and a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from hashlib import blake2b

from checks.conventions import Period
from checks.readings import CannotCheck, Reading, Row
from checks.rules import ItemKeys, find_column, row_filter
from checks.spot_checks.claims import StoredClaim
from checks.spot_checks.settings import SpotCheck
from checks.spot_checks.verdicts import Role
from checks.values import column_conventions, is_blank, read_period
from checks.words import quoted

Seen = Mapping[int, datetime]
"""When each identity was first met."""


@dataclass(slots=True)
class Item:
    identity: int
    key: str
    """Equal for items that lead to the same record; "" when it is blank."""
    row: Row
    written: Period | None
    at: datetime | None
    """Its own time, else when we first saw it. None: it was there before we came."""
    in_scope: bool | None = True
    """Whether `where` lets it through; None when that could not be read."""
    claim: StoredClaim | None = None
    last_verdict: str = ""
    """From an earlier look. Only known of items that share their key."""

    @property
    def role(self) -> str:
        return self.claim.claim.outcome if self.claim else str(Role.ITEM)

    @property
    def should_have_record(self) -> bool:
        return self.role in (Role.ITEM, Role.DONE)

    @property
    def stored(self) -> StoredClaim:
        """The claim behind an item that is known to be one."""
        assert self.claim
        return self.claim


def name_of(row: Row, key: str, written: Period | None) -> str:
    # Not the whole row, since a corrected cell makes no new item; and neither seconds nor
    # leading zeros, since a spreadsheet drops them when it saves.
    return row.id or f"{key.lstrip('0')}\n{written and int(written.start.timestamp()) // 60}"


class Identities:
    """Numbers for one reading's rows, which stay the same from one reading to the next."""

    def __init__(self, kind: str = "") -> None:
        self._kind = kind
        self._repeats: dict[str, int] = {}

    def of(self, row: Row, key: str, written: Period | None) -> int:
        name = name_of(row, key, written)
        self._repeats[name] = repeat = self._repeats.get(name, 0) + 1
        whole = f"{name}\n{repeat}{self._kind}".encode(errors="replace")
        return int.from_bytes(blake2b(whole, digest_size=8).digest(), "little", signed=True)


def periods_of(reading: Reading) -> list[Period | None]:
    """When each row happened, where it says."""
    column = reading.time_column
    if column is None:
        return [None] * len(reading.rows)
    conventions = column_conventions(column, reading.conventions)
    periods = [read_period(row.cells.get(column, ""), conventions) for row in reading.rows]
    if not any(periods):
        for row in reading.rows:
            if not is_blank(text := row.cells.get(column, "")):
                raise CannotCheck(
                    f'The column "{column}" of "{reading.source}" holds {quoted(text)}, which we '
                    "cannot read as a time. Name another column as time_column, or set the "
                    "source's locale to the one that its dates are written in."
                )
    return periods


class Items:
    """One reading of a spot check's items."""

    def __init__(
        self, check: SpotCheck, reading: Reading, seen: Seen | None, now: datetime
    ) -> None:
        """`seen` is None at the very first read."""
        self.reading, self._check, self._seen, self._now = reading, check, seen or {}, now
        self._newest_only = bool(check.match) and check.records == "one_per_key"
        self._key_of, self._shown = _keys(check, reading)
        self.columns = _columns_used(check, reading)
        self._passes = row_filter(check.where, reading) if check.where else None
        self.all = list(self._listed(seen, now))
        self._by_key: dict[str, list[Item]] = {}
        for item in self.all:
            if item.key and item.in_scope:
                self._by_key.setdefault(item.key, []).append(item)

    def remembered(self, identity: int, row: Row, at: datetime | None) -> Item | None:
        """Bring back a drawn item that the source no longer lists, if enough of it was kept."""
        if any(column not in row.cells for column in self.columns):
            return None
        row.cells = dict.fromkeys(self.reading.columns, "") | row.cells
        item = Item(identity, self._key_of(row), row, None, at)
        if not self._check.items and not (self._check.match and item.key in self._by_key):
            return None  # It was a row of the record, which now has nothing in its place.
        self._by_key.setdefault(item.key, []).insert(0, item)
        return item

    def keep(self, item: Item) -> None:
        """Go on judging a drawn item, though `where` no longer lets it through."""
        if item.in_scope is False:
            item.in_scope = True
            self._by_key.setdefault(item.key, []).insert(0, item)

    def shown(self, item: Item) -> str:
        return self._shown(item.row)

    def sharing_key(self, item: Item) -> list[Item]:
        return self._by_key.get(item.key) or [item]

    def outsiders(self, item: Item) -> list[Item]:
        """Those with its key that `where` leaves out. They may have records all the same."""
        return [each for each in self._outside_by_key.get(item.key, ()) if not each.in_scope]

    def standing_for(self, item: Item) -> Item:
        """The item whose values the record should hold now: a newer one may have replaced it."""
        others = self._by_key.get(item.key, ()) if self._newest_only and item.in_scope else ()
        if len(others) < 2:
            return item
        return max(reversed(others), key=self._age_order)

    @cached_property
    def _outside_by_key(self) -> dict[str, list[Item]]:
        by_key: dict[str, list[Item]] = {}
        for item in self.all:
            if not item.in_scope and item.should_have_record:
                by_key.setdefault(item.key, []).append(item)
        return by_key

    def _age_order(self, item: Item) -> tuple[datetime, datetime]:
        first_seen = self._seen.get(item.identity, self._now)
        return item.at or first_seen, first_seen

    def _in_scope(self, row: Row) -> bool | None:
        return self._passes(row) if self._passes else True

    def _listed(self, seen: Seen | None, now: datetime) -> Iterator[Item]:
        identities = Identities()
        for row, written in zip(self.reading.rows, periods_of(self.reading), strict=True):
            key = self._key_of(row)
            identity = identities.of(row, key, written)
            first_seen = None if seen is None else seen.get(identity, now)
            at = written.end if written else first_seen
            yield Item(identity, key, row, written, at, self._in_scope(row))


def _keys(check: SpotCheck, reading: Reading) -> tuple[Callable[[Row], str], Callable[[Row], str]]:
    if check.match:
        keys = ItemKeys(check.match, reading)
        return keys.of, keys.shown
    label = _label_column(reading)

    def shown(row: Row) -> str:
        return row.cells.get(label, "").strip() or row.id or f"row {row.number}"

    return shown, shown


def _label_column(reading: Reading) -> str:
    return next((name for name in reading.columns if name != reading.time_column), "")


def _columns_used(check: SpotCheck, reading: Reading) -> list[str]:
    if check.ask:
        return list(reading.columns)
    named = check.item_columns if check.items else check.record_columns
    used = [find_column(name, reading) for name in named]
    return list(dict.fromkeys(used if check.match else [_label_column(reading), *used]))
