"""One look at one spot check, from reading its items to storing what we found."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlmodel import Session, col, func, select

from checks.readings import CannotCheck, Reading, Request, Row
from checks.rules import ItemKeys, find_column, item_columns_of
from checks.spot_checks.drawing import draw_from, pool_of
from checks.spot_checks.items import Item, Items
from checks.spot_checks.judging import Judge, before_reading
from checks.spot_checks.settings import Sample, SpotCheck
from checks.spot_checks.verdicts import COUNTED, WRONG, CheckedItem, Judgement, Verdict
from checks.spot_checks.waiting import SOONEST_LOOK, Chance, next_look
from checks.words import count_of
from monitor.problems import UNCHECKED, UNREADABLE, Reader
from monitor.rates import sample_size, tell_of_rate
from monitor.settings import Settings
from monitor.spot_checks.telling import ask_about, tell_of_items
from monitor.spot_checks.timing import items_since, keep_schedule, next_draw
from monitor.store import Store
from monitor.store import items as stored
from monitor.store.items import IS_OPEN, Change
from monitor.store.tables import Draw, ItemRow, SpotCheckRow

GONE = Judgement(
    Verdict.UNCHECKED,
    "It is no longer in its source, and we kept too little of it for the rules as they now are.",
    "gone",
)
ASKED = Judgement(Verdict.PENDING, "It is waiting for your answer.", "asked")


@dataclass(frozen=True, slots=True)
class Order:
    """A draw that someone asked for, apart from the schedule."""

    sample: Sample | None = None
    seed: int | None = None


@dataclass(slots=True)
class Result:
    automation: str
    check: SpotCheck
    pool: int | None = None
    """None when there was no draw."""
    drawn: int = 0
    seed: int | None = None
    items: list[CheckedItem] = field(default_factory=list)


class Look:
    def __init__(
        self, store: Store, settings: Settings, automation: str, check: SpotCheck, now: datetime
    ) -> None:
        self.store, self.settings, self.check, self.now = store, settings, check, now
        self.about = settings.about(automation)
        self.chance = Chance(
            check.wait, settings.automations[automation].heartbeat, settings.timezone
        )
        self.reader = Reader(settings)
        self.result = Result(automation, check)
        self.record: Reading | None = None
        self.record_columns: Sequence[str] = ()

    def run(self, order: Order | None = None) -> Result:
        """Draw if that is due or ordered, and judge whichever open items can be judged."""
        with self.store.writing() as session:
            row = self._row(session)
            keep_schedule(row, self.check, self.settings, self.now)
            since = items_since(session, row, self.check, self.settings, self.now)
            seen = stored.identities_seen(session, row.id)
            latest_draw = session.exec(select(func.max(Draw.id))).one() or 0
        is_due = row.draw_at is not None and row.draw_at <= self.now
        drawing = order or (Order() if is_due else None)
        try:
            items = self._read_items(since, seen if row.basis == self._basis() else None)
        except CannotCheck:
            self._put_off()
            return self.result
        with self.store.writing() as session:
            row = self._row(session)
            row.retry_at = None
            cases = self._open_cases(session, row, items, only_due=drawing is None)
            if drawing:
                seen |= stored.identities_seen(session, row.id, after_draw=latest_draw)
                cases += self._draw(session, row, items, seen, drawing)
            if is_due:
                row.draw_at = next_draw(self.check, self.settings, row.draw_at, self.now)
        judgements = self._judge(items, [item for _, item in cases], must_read=bool(drawing))
        changes = [
            self._change(each, new) for (each, _), new in zip(cases, judgements, strict=True)
        ]
        self.result.items = [checked for checked, _ in cases]
        with self.store.writing() as session:
            self._save(session, row, changes)
        return self.result

    def _row(self, session: Session) -> SpotCheckRow:
        return stored.spot_check_row(session, self.about.name, self.check.name)

    def _basis(self) -> str:
        source = self.settings.sources[self.check.items or self.check.record or ""]
        zone = source.conventions.timezone
        return json.dumps([item_columns_of(self.check.match), source.time_column, str(zone)])

    def _read_items(self, since: datetime | None, seen: set[int] | None) -> Items:
        check = self.check
        with self.reader.using(check.items or check.record or "") as source:
            if check.items:
                request = Request(self.now, [] if check.ask else check.item_columns, since)
            else:
                # An old row can be what makes a new one a duplicate.
                request = Request(self.now, check.record_columns, None if check.match else since)
            reading = self.reader.read(source, request)
            if reading.incomplete:
                raise CannotCheck(reading.incomplete)
            return Items(check, reading, seen, self.now)

    def _put_off(self) -> None:
        with self.store.writing() as session:
            row = self._row(session)
            overdue = self.now - min(row.draw_at or self.now, self.now)
            row.retry_at = min(
                self.now + max(overdue / 4, SOONEST_LOOK),
                next_draw(self.check, self.settings, None, self.now),
            )
            self.reader.save(session, self.about.name, f"spot_check:{self.check.name}", self.now)

    def _open_cases(
        self, session: Session, row: SpotCheckRow, items: Items, *, only_due: bool
    ) -> list[tuple[CheckedItem, Item | None]]:
        wanted = [col(ItemRow.spot_check_id) == row.id, IS_OPEN]
        wanted += [col(ItemRow.look_at) <= self.now] if only_due else []
        checked = stored.checked_items(session, *wanted)
        if not checked:
            return []
        listed = {item.identity: item for item in items.all}
        kept = select(ItemRow.identity, ItemRow.at, ItemRow.cells).where(*wanted)
        cases = []
        for each, (identity, at, cells) in zip(
            checked, session.exec(kept.order_by(col(ItemRow.id))), strict=True
        ):
            item = listed.get(identity)
            if item is None or item.in_scope is False:
                then = Row(json.loads(cells), each.row_number, link=each.item_link)
                item = items.remembered(identity, then, at)
            elif item.written is None:
                item.at = at
            cases.append((each, item))
        return cases

    def _draw(
        self, session: Session, row: SpotCheckRow, items: Items, seen: set[int], order: Order
    ) -> list[tuple[CheckedItem, Item | None]]:
        not_before: datetime | None
        if row.basis != self._basis():
            # Under other key columns old rows look new, so those already counted are left out.
            counted = select(func.max(Draw.at)).join(ItemRow).where(Draw.spot_check_id == row.id)
            counted_until = session.exec(counted.where(col(ItemRow.counted).is_not(None))).one()
            not_before = max(filter(None, [self.now - self.check.look_back, counted_until]))
            row.basis, row.reaches_back = self._basis(), not_before
        else:
            source = self.settings.sources[items.reading.source]
            # Only a source that is read whole showed us all its old rows the first time.
            not_before = None if source.read_whole else row.reaches_back
        pool = pool_of(items, seen, not_before)
        seed = secrets.randbelow(10**9) if order.seed is None else order.seed
        size = sample_size(session, self.settings, self.about.name, self.check, self.now)
        drawn = draw_from(pool.items, order.sample or size, seed)
        row.last_draw = self.now
        self.result.pool, self.result.drawn, self.result.seed = len(pool.items), len(drawn), seed
        if not pool.seen:
            return []
        checked = stored.save_draw(session, row, self.check, items, pool, drawn, seed, self.now)
        return list(zip(checked, drawn, strict=True))

    def _judge(
        self, items: Items, cases: Sequence[Item | None], *, must_read: bool
    ) -> list[Judgement]:
        early = [
            before_reading(item, items, self.chance, self.about, self.now) if item else GONE
            for item in cases
        ]
        ready = [item for item, said in zip(cases, early, strict=True) if item and not said]
        late: Sequence[Judgement] = ()
        try:
            # With nothing to judge we still knock, so that an expired sign-in shows in time.
            if self.check.ask:
                late = [ASKED] * len(ready)
            elif ready or must_read:
                late = self._ask_the_record(items, ready)
        except CannotCheck as error:
            late = [Judgement(Verdict.UNCHECKED, str(error), "unreadable_source")] * len(ready)
        in_turn = iter(late)
        return [said or next(in_turn) for said in early]

    def _ask_the_record(self, items: Items, ready: Sequence[Item]) -> list[Judgement]:
        check, now = self.check, self.now
        with self.reader.using(check.record or "") as source:
            if not check.items:
                record = items.reading
            elif ready:
                rows = (items.standing_for(item).row for item in ready)
                asks = not source.read_whole
                keys = ItemKeys(check.match, items.reading).lookups(rows) if asks else None
                record = self.reader.read(source, Request(now, check.record_columns, keys=keys))
            else:
                record = self.reader.read(source, Request(now, check.record_columns, most=1))
                if record.open_columns:
                    return []
            if record.incomplete and ready:
                self.reader.blocked(source.name, UNREADABLE, record.incomplete)
            identities = {item.identity for item in ready}
            judge = Judge(check, items, record, self.chance, self.about, identities, now)
            self.record = record
            self.record_columns = [find_column(name, record) for name in check.record_columns]
            return [judge.verdict_on(item) for item in ready]

    def _change(self, item: CheckedItem, new: Judgement) -> Change:
        if item.verdict in WRONG and new.verdict not in COUNTED:
            # Failing to see it does not make a wrong item any less wrong.
            still = Judgement(item.verdict, until=new.until)
            return Change(item, None, next_look(still, item.drawn_at, self.check.wait, self.now))
        look_at = next_look(new, item.drawn_at, self.check.wait, self.now)
        item.is_open = look_at is not None
        if (item.verdict, item.cause) == (new.verdict, new.cause) and (
            list(item.differences) == list(new.differences)
            and (item.reason == new.reason or item.verdict in WRONG)
        ):
            return Change(item, None, look_at)
        item.verdict, item.reason, item.cause = new.verdict, new.reason, new.cause
        item.differences = new.differences
        if record := self.record:
            number = new.record and new.record.number
            item.place = f"{record.place}, row {number}" if number else record.place
            item.record_link = (new.record and new.record.link) or record.link
        return Change(item, new, look_at)

    def _save(self, session: Session, row: SpotCheckRow, changes: Sequence[Change]) -> None:
        check, now = self.check, self.now
        counted = stored.save_changes(session, row.id, check, changes, self.record_columns, now)
        tell_of_items(session, self.settings, row, check, counted, now)
        if counted:
            tell_of_rate(session, self.settings, self.about.name, now)
        if asked := [change.item for change in changes if change.judgement is ASKED]:
            ask_about(session, self.settings, row, check, asked, now)
        unchecked = [
            item
            for item in self.result.items
            if item.verdict is Verdict.UNCHECKED and item.cause != "unreadable_source"
        ]
        if unchecked:
            message = f"{count_of(len(unchecked), 'item')} could not be checked. "
            self.reader.blocked("", UNCHECKED, message + unchecked[0].reason)
        elif self.result.pool is not None:
            self.reader.tried.add("")
        self.reader.save(session, self.about.name, f"spot_check:{check.name}", now)
