"""Appends verdicts to open items."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any

from pydantic_core import to_json
from sqlmodel import Session, select

from checks.spot_checks.settings import SpotCheck
from checks.spot_checks.verdicts import COUNTED, CheckedItem, Judgement, Role, Verdict
from monitor.store.draws import cells_as_json, rule_set_id
from monitor.store.items import IS_OPEN, is_withdrawn
from monitor.store.sqlite import insert_many, stamp, update_many
from monitor.store.tables import ItemRow, Reread, VerdictRow

MOST_RECORDS_KEPT = 20


@dataclass(slots=True)
class Change:
    """What one look made of one item."""

    item: CheckedItem
    judgement: Judgement | None
    """None when it stands as it did."""
    look_at: datetime | None
    read_again: bool = False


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
                item.id,
                rules,
                at,
                str(item.verdict),
                item.reason,
                item.cause,
                to_json(item.differences).decode() if item.differences else "",
                _found(judgement, columns),
                item.place,
                item.record_link,
            )
            for item, judgement in map(attrgetter("item", "judgement"), changes)
            if judgement
        ),
    )


def _found(judgement: Judgement, columns: Sequence[str]) -> str:
    if judgement.record is None:
        return ""
    if not judgement.twins:
        return f"[{cells_as_json(judgement.record.cells, columns)}]"
    records = [*judgement.twins, judgement.record][-MOST_RECORDS_KEPT:]
    return f"[{','.join(cells_as_json(each.cells, columns) for each in records)}]"
