"""Which column says when a row happened, and how far back the first sample should reach."""

from datetime import datetime, timedelta

from checks.proposals.columns import TIMES, Column, columns_with_values, spread
from checks.readings import Reading, Row
from checks.rules import Match, RecordIndex
from checks.spot_checks.items import periods_of
from checks.values import read_period

CAME_IN = (
    r"time ?stamp|create\w*|creation|submi\w+|received|added|placed|ordered|order date|signed ?up"
    r"|sign ?up|registered|joined|inserted|imported|zeitstempel|erstellt|horodateur|marca temporal"
)
TOUCHED = r"updated?|modified|changed|edited|sync\w*|last"
_ABOUT_SOMETHING_ELSE = (
    r"due|\w*birth\w*|dob|born|geburt\w*|expir\w+|renew\w*|next|until|deadline|start\w*|ends?"
    r"|appointment|event|deliver\w*|ship\w*|check ?(?:in|out)|arrival|departure|preferred|close"
)
_WEEK = timedelta(days=7)
_SURELY_WITHIN_A_WEEK = timedelta(days=6)
_FEWEST_BEFORE_ITS_TIME = 5
_FEWEST_TO_DRAW_FROM = 5


def time_column_of(reading: Reading, now: datetime) -> str | None:
    if reading.time_column:
        return reading.time_column
    fitting = [each for each in columns_with_values(reading) if _may_say_when(each, now)]
    fitting.sort(key=lambda each: (not each.is_called(CAME_IN), each.kind != "datetime"))
    return fitting[0].name if fitting else None


def time_columns_of(reading: Reading) -> list[str]:
    """Every column that holds times, whatever they are the times of."""
    return [each.name for each in columns_with_values(reading) if each.kind in TIMES]


def _may_say_when(column: Column, now: datetime) -> bool:
    if column.kind not in TIMES:
        return False
    if column.is_called(f"{TOUCHED}|{_ABOUT_SOMETHING_ELSE}") and not column.is_called(CAME_IN):
        return False
    rows = spread(column.reading.rows, 200)
    periods = (read_period(column.text(row), column.conventions) for row in rows)
    # A row dated in the future would wait until then.
    past = [each for each in periods if each and each.start <= now]
    return len(past) >= 0.9 * len(rows)


def look_back_for(
    match: Match, items: Reading, record: Reading, now: datetime, *, all_of_it: bool
) -> timedelta | None:
    """Enough to reach every item, or else just the newest few. None when a week will do."""
    timed = _oldest_first(items)
    if not all_of_it:
        timed = timed[-_FEWEST_TO_DRAW_FROM:]
    elif too_early := before_its_time(match, items, record):
        # Any margin would let those back in.
        return timedelta(days=max((now - timed[too_early][0]).days + 1, 1))
    if not timed or now - timed[0][0] < _SURELY_WITHIN_A_WEEK:
        return None
    # The first real sample may be up to a week away.
    return timedelta(days=(now - timed[0][0]).days + 1) + _WEEK


def before_its_time(match: Match, items: Reading, record: Reading) -> int:
    """How many of the oldest items have no record, if so many that they predate the automation."""
    index, timed = RecordIndex(match, items, record), _oldest_first(items)
    run = next((place for place, (_, row) in enumerate(timed) if index.matches(row)), 0)
    return run if run >= _FEWEST_BEFORE_ITS_TIME else 0


def _oldest_first(items: Reading) -> list[tuple[datetime, Row]]:
    timed = [(p.end, row) for p, row in zip(periods_of(items), items.rows, strict=True) if p]
    return sorted(timed, key=lambda each: each[0])
