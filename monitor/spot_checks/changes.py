"""What a new judgement changes of an item."""

from datetime import datetime, timedelta

from checks.readings import Reading
from checks.spot_checks.verdicts import COUNTED, WRONG, CheckedItem, Judgement
from checks.spot_checks.waiting import next_look
from monitor.store.verdicts import Change


def change_of(
    item: CheckedItem, new: Judgement, record: Reading | None, wait: timedelta, now: datetime
) -> Change:
    """Brings `item` up to date, and says what there is to store."""
    if item.verdict in WRONG and new.verdict not in COUNTED:
        # Failing to see it does not make a wrong item any less wrong.
        still = Judgement(item.verdict, until=new.until)
        return Change(item, None, next_look(still, item.drawn_at, wait, now))
    look_at = next_look(new, item.drawn_at, wait, now)
    item.is_open = look_at is not None
    if (item.verdict, item.cause) == (new.verdict, new.cause) and (
        list(item.differences) == list(new.differences)
        and (item.reason == new.reason or item.verdict in WRONG)
    ):
        return Change(item, None, look_at, read_again=item.verdict in WRONG or bool(new.record))
    item.verdict, item.reason, item.cause = new.verdict, new.reason, new.cause
    item.differences = new.differences
    if record:
        number = new.record and new.record.number
        item.place = f"{record.place}, row {number}" if number else record.place
        item.record_link = (new.record and new.record.link) or record.link
    return Change(item, new, look_at)
