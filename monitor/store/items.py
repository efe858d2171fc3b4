"""Draws, their items, and the verdicts on them."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from pydantic_core import to_json
from sqlalchemy import select as select_columns
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, func, select

from checks.rules import Difference
from checks.spot_checks.drawing import Pool
from checks.spot_checks.extras import ASKED_FOR
from checks.spot_checks.items import Item, Items
from checks.spot_checks.recognising import Drawn
from checks.spot_checks.settings import SpotCheck
from checks.spot_checks.verdicts import COUNTED, WRONG, CheckedItem, Judgement, Role, Verdict
from monitor.store.sqlite import insert_many, stamp, update_many
from monitor.store.tables import Draw, ItemRow, Reread, RuleSet, SpotCheckRow, VerdictRow

_MOST_IN_A_QUERY = 30_000

DIFFERENCES = TypeAdapter(list[Difference])
IS_OPEN = col(ItemRow.look_at).is_not(None)
IS_EXTRA = col(ItemRow.role) == Role.EXTRA
IS_WITHDRAWN = IS_EXTRA & ~IS_OPEN & col(ItemRow.counted).is_(None)
"""A record that was taken for an extra, until its item turned up. No list or count shows it."""
IS_UNFINISHED = (col(ItemRow.role) == Role.PLANNED) & (col(ItemRow.verdict) == Verdict.UNCHECKED)
_AWAITS_REVIEW = IS_OPEN & col(ItemRow.decision).is_(None)
NEEDS_ATTENTION = _AWAITS_REVIEW & (col(ItemRow.verdict).in_(sorted(WRONG)) | IS_UNFINISHED)


@dataclass(slots=True)
class Change:
    """What one look made of one item."""

    item: CheckedItem
    judgement: Judgement | None
    """None when it stands as it did."""
    look_at: datetime | None
    read_again: bool = False


class Case(NamedTuple):
    """An open item, and its row as it now reads, if it can still be had."""

    checked: CheckedItem
    item: Item | None


class Kept(NamedTuple):
    """An open item, with what was kept of it when it was drawn."""

    checked: CheckedItem
    identity: int
    at: datetime | None
    cells: str


def spot_check_row(session: Session, automation: str, name: str) -> SpotCheckRow:
    named = select(SpotCheckRow).where(SpotCheckRow.automation == automation)
    row = session.exec(named.where(SpotCheckRow.name == name)).first()
    if row is None:
        session.add(row := SpotCheckRow(automation=automation, name=name))
        session.flush()
    return row


def rule_set_id(session: Session, check: SpotCheck) -> int:
    text = check.model_dump_json(by_alias=True, exclude_defaults=True)
    row = session.exec(select(RuleSet).where(RuleSet.text == text)).first() or RuleSet(text=text)
    session.add(row)
    session.flush()
    return row.id


def identities_seen(
    session: Session, spot_check_id: int, after_draw: int = 0
) -> dict[int, datetime]:
    """Each with the time of the draw that first saw it."""
    later = [Draw.spot_check_id == spot_check_id, Draw.id > after_draw]
    seen: dict[int, datetime] = {}
    for at, packed in session.exec(select(Draw.at, Draw.seen).where(*later)):
        seen |= dict.fromkeys(struct.unpack(f"<{len(packed) // 8}q", packed), at)
    return seen


def drawn_before(session: Session, spot_check_id: int, *conditions: Any) -> list[Drawn]:
    kept = select_columns(*(getattr(ItemRow, name) for name in Drawn._fields))
    query = kept.where(col(ItemRow.spot_check_id) == spot_check_id, ~IS_EXTRA, *conditions)
    return [Drawn(*row) for row in session.connection().execute(query)]


def drawn_among(session: Session, spot_check_id: int, items: Sequence[Item]) -> dict[int, Drawn]:
    identities = [item.identity for item in items]
    return {
        each.identity: each
        for start in range(0, len(identities), _MOST_IN_A_QUERY)
        for some in [identities[start : start + _MOST_IN_A_QUERY]]
        for each in drawn_before(session, spot_check_id, col(ItemRow.identity).in_(some))
    }


def keep_as_now(session: Session, id_: int, item: Item, columns: Sequence[str]) -> None:
    now_so = (item.identity, _cells(item.row.cells, columns), id_)
    update_many(session, ItemRow, "identity, cells", [now_so])


def latest_draw(session: Session) -> int:
    return session.exec(select(func.max(Draw.id))).one() or 0


def save_draw(
    session: Session, row: SpotCheckRow, check: SpotCheck, pool: Pool, seed: str, now: datetime
) -> Draw:
    draw = Draw(
        spot_check_id=row.id,
        rule_set_id=rule_set_id(session, check),
        at=now,
        pool=len(pool.items),
        seed=seed,
        seen=struct.pack(f"<{len(pool.seen)}q", *pool.seen),
    )
    session.add(draw)
    session.flush()
    return draw


def save_items(
    session: Session,
    row: SpotCheckRow,
    draw: Draw,
    drawn: Sequence[Item],
    keys: Sequence[str],
    columns: Sequence[str],
    role: str | None = None,
) -> list[CheckedItem]:
    """`keys` are as the owner sees them, and `columns` are those to keep."""
    first_id = (session.exec(select(func.max(ItemRow.id))).one() or 0) + 1
    automation, name, now, pending = row.automation, row.name, draw.at, Verdict.PENDING
    checked = [
        CheckedItem(
            number,
            automation,
            name,
            key,
            now,
            pending,
            row_number=None if role else item.row.number,
            item_link=None if role else item.row.link,
            is_open=True,
            role=role or item.role,
        )
        for number, (item, key) in enumerate(zip(drawn, keys, strict=True), first_id)
    ]
    alike = (row.id, draw.id, pending.value, stamp(now))
    insert_many(
        session,
        ItemRow,
        "id, key, row_number, link, role, identity, claim_id, at, cells, "
        "spot_check_id, draw_id, verdict, look_at",
        (
            (
                *(each.id, each.key, each.row_number, each.item_link, each.role, item.identity),
                *(item.claim and item.identity, stamp(item.at), _cells(item.row.cells, columns)),
                *alike,
            )
            for each, item in zip(checked, drawn, strict=True)
        ),
    )
    return checked


def open_where(spot_check_id: int, due_by: datetime | None, *, extras: bool = False) -> list[Any]:
    wanted = [
        col(ItemRow.spot_check_id) == spot_check_id,
        IS_OPEN,
        IS_EXTRA if extras else ~IS_EXTRA,
    ]
    return [*wanted, col(ItemRow.look_at) <= due_by] if due_by else wanted


def open_items(
    session: Session, spot_check_id: int, due_by: datetime | None, *, extras: bool = False
) -> list[Kept]:
    wanted = open_where(spot_check_id, due_by, extras=extras)
    kept = select(ItemRow.identity, ItemRow.at, ItemRow.cells).where(*wanted)
    rows = session.exec(kept.order_by(col(ItemRow.id)))
    return [
        Kept(each, *row) for each, row in zip(checked_items(session, *wanted), rows, strict=True)
    ]


def follow_claim(session: Session, checked: CheckedItem, item: Item, items: Items) -> None:
    """A plan that has been finished is another thing to judge, and may only now have its key."""
    if (checked.role, checked.key) != (item.role, key := items.shown(item)):
        checked.role, checked.key, checked.decision = item.role, key, None
        cells = _cells(item.row.cells, items.columns)
        now_so = (item.role, key, stamp(item.at), cells, None, checked.id)
        update_many(session, ItemRow, "role, key, at, cells, decision", [now_so])


def is_withdrawn(item: CheckedItem) -> bool:
    """An extra that proved to be none. See IS_WITHDRAWN."""
    return item.role == Role.EXTRA and item.cause == ASKED_FOR.cause


def save_changes(
    session: Session,
    spot_check_id: int,
    check: SpotCheck,
    changes: Sequence[Change],
    record_columns: Sequence[str],
    now: datetime,
) -> list[CheckedItem]:
    """Append the verdicts, and return the items that count for the first time."""
    # Asked again, since a review or another process may have got there while we were reading.
    still_open = select(ItemRow.id, ItemRow.counted).where(IS_OPEN)
    rows: Any = session.connection().execute(still_open.filter_by(spot_check_id=spot_check_id))
    counted: dict[int, str | None] = dict(rows.all())
    newly_counted: list[CheckedItem] = []
    ours = [change for change in changes if change.item.id in counted]

    def summaries() -> Iterator[tuple[object, ...]]:
        for change in ours:
            item, verdict = change.item, str(change.item.verdict)
            first = counted[item.id]
            if item.role == Role.EXTRA and item.verdict is Verdict.VERIFIED:
                first = None if is_withdrawn(item) else first
            elif first is None and item.verdict in COUNTED:
                first = verdict
                newly_counted.append(item)
            yield verdict, first, stamp(change.look_at), item.id

    update_many(session, ItemRow, "verdict, counted, look_at", summaries())
    _append_verdicts(session, ours, rule_set_id(session, check), record_columns, now)
    return newly_counted


def _append_verdicts(
    session: Session, changes: Sequence[Change], rules: int, columns: Sequence[str], now: datetime
) -> None:
    at = stamp(now)
    rereads = ((each.item.id, at) for each in changes if each.read_again and not each.judgement)
    insert_many(session, Reread, "item_id, at", rereads)
    insert_many(
        session,
        VerdictRow,
        "item_id, rule_set_id, at, verdict, reason, cause, differences, found, place, link",
        (
            (
                *(item.id, rules, at, str(item.verdict), item.reason, item.cause),
                to_json(item.differences).decode() if item.differences else "",
                _cells(judgement.record.cells, columns) if judgement.record else "",
                *(item.place, item.record_link),
            )
            for item, judgement in ((each.item, each.judgement) for each in changes)
            if judgement
        ),
    )


def checked_items(session: Session, *conditions: Any, most: int | None = None) -> list[CheckedItem]:
    """Items with their latest verdicts, oldest first; or the `most` judged last, newest first.

    Conditions may speak of ItemRow, Draw and SpotCheckRow.
    """
    any_verdict = aliased(VerdictRow)
    latest = select(func.max(any_verdict.id)).where(any_verdict.item_id == ItemRow.id)
    item, verdict = ItemRow, VerdictRow
    in_order_of_fields: list[Any] = [
        *(item.id, SpotCheckRow.automation, SpotCheckRow.name, item.key, Draw.at, item.verdict),
        *(verdict.reason, verdict.cause, verdict.differences, item.row_number, item.link),
        *(verdict.place, verdict.link, item.decision, IS_OPEN, item.role),
    ]
    query = (
        select_columns(*in_order_of_fields)
        .select_from(ItemRow)
        .join(Draw, col(Draw.id) == item.draw_id)
        .join(SpotCheckRow, col(SpotCheckRow.id) == Draw.spot_check_id)
        .outerjoin(VerdictRow, col(verdict.id) == latest.correlate(ItemRow).scalar_subquery())
        .where(*conditions, ~IS_WITHDRAWN)
        .order_by(col(verdict.id).desc() if most else col(item.id))
        .limit(most)
    )
    found = [CheckedItem(*cells) for cells in session.connection().execute(query)]
    for each in found:
        each.verdict = Verdict(each.verdict)
        each.reason, each.cause, each.place = each.reason or "", each.cause or "", each.place or ""
        stored: Any = each.differences
        each.differences = DIFFERENCES.validate_json(stored) if stored else ()
    return found


def count_items(session: Session, *conditions: Any) -> int:
    return session.exec(select(func.count()).select_from(ItemRow).where(*conditions)).one()


def _cells(cells: dict[str, str], columns: Sequence[str]) -> str:
    if list(cells) != columns:
        cells = {column: cells.get(column, "") for column in columns}
    return to_json(cells).decode()
