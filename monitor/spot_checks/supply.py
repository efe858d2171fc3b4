"""Where a look gets its items: from a source."""

import json
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, col, func, select

from checks.readings import CannotCheck, Request, Row
from checks.rules import item_columns_of
from checks.spot_checks.drawing import Pool, pool_of
from checks.spot_checks.items import Item, Items
from checks.spot_checks.settings import SpotCheck
from monitor.problems import Reader
from monitor.spot_checks.timing import items_since, next_draw
from monitor.store import Store
from monitor.store import items as stored
from monitor.store.items import Case
from monitor.store.tables import Draw, ItemRow, SpotCheckRow


@dataclass
class SourceSupply:
    store: Store
    check: SpotCheck
    reader: Reader
    now: datetime

    def read(self, row: SpotCheckRow, *, only_due: bool) -> Items:
        with self.store.reading() as session:
            since = items_since(session, row, self.check, self.reader.settings, self.now)
            self._seen = stored.identities_seen(session, row.id)
            self._latest_draw = stored.latest_draw(session)
        return self._read(since, self._seen if row.basis == self._basis() else None)

    def everything(self, at_hand: Items) -> Items:
        """Every item, however old."""
        is_whole = self.reader.settings.sources[at_hand.reading.source].read_whole
        return at_hand if is_whole else self._read(None, None)

    def open_cases(
        self, session: Session, row: SpotCheckRow, items: Items, *, only_due: bool
    ) -> list[Case]:
        kept = stored.open_items(session, row.id, self.now if only_due else None)
        listed = {item.identity: item for item in items.all} if kept else {}
        cases = []
        for checked, identity, at, cells in kept:
            item: Item | None = listed.get(identity)
            if item is None or item.in_scope is False:
                then = Row(json.loads(cells), checked.row_number, link=checked.item_link)
                item = items.remembered(identity, then, at)
            elif item.written is None:
                item.at = at
            cases.append(Case(checked, item))
        return cases

    def pool(self, session: Session, row: SpotCheckRow, items: Items) -> Pool:
        not_before: datetime | None
        if row.basis != self._basis():
            # Under other key columns old rows look new, so those already counted are left out.
            counted = select(func.max(Draw.at)).join(ItemRow).where(Draw.spot_check_id == row.id)
            counted_until = session.exec(counted.where(col(ItemRow.counted).is_not(None))).one()
            not_before = max(filter(None, [self.now - self.check.look_back, counted_until]))
            row.basis, row.reaches_back = self._basis(), not_before
        else:
            source = self.reader.settings.sources[items.reading.source]
            # Only a source that is read whole showed us all its old rows the first time.
            not_before = None if source.read_whole else row.reaches_back
        self._seen |= stored.identities_seen(session, row.id, after_draw=self._latest_draw)
        return pool_of(items, self._seen, not_before)

    def next_draw(self, session: Session, row: SpotCheckRow) -> datetime:
        return next_draw(self.check, self.reader.settings, row.draw_at, self.now)

    def _basis(self) -> str:
        source = self.reader.settings.sources[self.check.items or self.check.record or ""]
        zone = source.conventions.timezone
        return json.dumps([item_columns_of(self.check.match), source.time_column, str(zone)])

    def _read(self, since: datetime | None, seen: set[int] | None) -> Items:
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
