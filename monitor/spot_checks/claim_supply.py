"""Where a look gets its items: from the claims that are new or open, and their rivals."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from sqlmodel import Session, col, select

from checks.readings import CannotCheck
from checks.spot_checks.claim_items import ClaimItems
from checks.spot_checks.claims import StoredClaim
from checks.spot_checks.drawing import Pool, pool_of
from checks.spot_checks.items import Items
from checks.spot_checks.settings import SpotCheck
from monitor.problems import UNCHECKED, Reader
from monitor.settings import Settings
from monitor.spot_checks.timing import next_draw
from monitor.store import Store, claims, draws, sightings
from monitor.store import items as stored
from monitor.store.items import Case
from monitor.store.tables import ItemRow, SpotCheckRow


@dataclass
class ClaimSupply:
    store: Store
    check: SpotCheck
    reader: Reader
    now: datetime

    def read(self, row: SpotCheckRow, *, only_due: bool) -> Items:
        self._row = row
        # Under another `match` every claim has another key, and so is new to us.
        last_met = row.last_post if row.basis == self._basis() else 0
        with self.store.reading() as session:
            self._last_post = claims.last_post(session)
            self._new = claims.posted_after(session, row.automation, last_met)
            still_open = stored.open_where(row.id, self.now if only_due else None)
            self._open = set(session.exec(select(col(ItemRow.identity)).where(*still_open)))
            found = claims.stored_claims(session, row, self._new | self._open)
            items = self._as_items(session, found)
            keys = {item.key for item in items.all if item.key}
            rivals = sightings.with_keys(session, row.id, keys) - self._new - self._open
            if not rivals:
                return items
            return self._as_items(session, [*found, *claims.stored_claims(session, row, rivals)])

    def everything(self, at_hand: Items) -> Items:
        """Every claim that has not expired."""
        with self.store.reading() as session:
            numbers = claims.posted_after(session, self._row.automation, 0)
            return self._as_items(session, claims.stored_claims(session, self._row, numbers))

    def open_cases(
        self, session: Session, row: SpotCheckRow, items: Items, *, only_due: bool
    ) -> list[Case]:
        listed = {item.identity: item for item in items.all}
        cases = [
            Case(checked, listed.get(identity))
            for checked, identity, *_ in stored.open_items(
                session, row.id, self.now if only_due else None
            )
            if identity in self._open
        ]
        for checked, item in cases:
            if item:
                items.keep(item)
                draws.follow_claim(session, checked, item, items)
        return cases

    def pool(self, session: Session, row: SpotCheckRow, items: Items) -> Pool:
        pooled = sightings.pooled(session, row.id, [item.identity for item in items.all])
        pool = pool_of(items, pooled, None if row.last_draw else self.now - self.check.look_back)
        pooled.update(pool.seen)
        noted = self._new | set(pool.seen)
        keys = {item.identity: item.key for item in items.all if item.identity in noted}
        sightings.note(session, row.id, keys, pooled)
        row.basis, row.last_post = self._basis(), self._last_post
        return pool

    def next_draw(self, session: Session, row: SpotCheckRow) -> datetime:
        if not self.check.takes_each_claim:
            return next_draw(self.check, self.reader.settings, row.draw_at, self.now)
        if claims.posted_after(session, row.automation, self._last_post):
            return self.now
        return next_draw(self.check, self.reader.settings, None, self.now)

    def _basis(self) -> str:
        return self.check.model_dump_json(include={"items", "match"})

    def _as_items(self, session: Session, found: Iterable[StoredClaim]) -> Items:
        fields = claims.fields_ever_sent(session, self._row.automation)
        try:
            return as_items(self.reader.settings, self.check, found, fields, self.now)
        except CannotCheck as error:
            raise CannotCheck(self.reader.blocked("", UNCHECKED, str(error))) from None


def as_items(
    settings: Settings,
    check: SpotCheck,
    found: Iterable[StoredClaim],
    fields: list[str],
    now: datetime,
) -> ClaimItems:
    conventions = replace(settings.conventions, plain_numbers=True)
    return ClaimItems(check, sorted(found, key=lambda each: each.number), fields, conventions, now)
