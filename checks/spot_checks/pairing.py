"""Pairs the items that share a key with that key's records, one to one."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from checks.conventions import Period
from checks.readings import Row


@dataclass(slots=True)
class Claimant:
    """An item, and the time in which a record can be its own."""

    row: Row
    at: datetime | None
    counts_from: datetime | None
    counts_until: datetime | None
    record: Row | None = None
    extras: list[Row] = field(default_factory=list)

    def may_have(self, written: Period | None) -> bool:
        return written is None or (
            (self.counts_from is None or written.end >= self.counts_from)
            and (self.counts_until is None or written.start <= self.counts_until)
        )


def pair(
    claimants: Sequence[Claimant],
    records: Sequence[tuple[Row, Period | None]],
    faults: Callable[[Row, Row], int],
) -> None:
    """Give each claimant its record, and its extras. `faults` counts what is wrong in a pair."""
    if any(written for _, written in records):
        # A record belongs to the last item before it, unless that one has its own.
        claimants = sorted(claimants, key=lambda each: _seconds(each.at), reverse=True)
    options = [
        {
            place: faults(each.row, row)
            for place, (row, written) in sorted(
                enumerate(records), key=lambda record: _nearness(each, record[1][1])
            )
            if each.may_have(written)
        }
        for each in claimants
    ]
    owners = _most_right_pairs([[p for p, wrong in own.items() if not wrong] for own in options])
    served = set(owners.values())
    flawed = sorted(
        (wrong, who, rank, place)
        for who, own in enumerate(options)
        if who not in served
        for rank, (place, wrong) in enumerate(own.items())
    )
    for _, who, _, place in flawed:
        if who not in served and place not in owners:
            owners[place] = who
            served.add(who)
    for place, (row, _) in enumerate(records):
        if place in owners:
            claimants[owners[place]].record = row
        elif likeliest := [(own[place], who) for who, own in enumerate(options) if place in own]:
            claimants[min(likeliest)[1]].extras.append(row)


def _most_right_pairs(right: Sequence[Sequence[int]]) -> dict[int, int]:
    """Record to claimant. One gives its record up only if another right one is free for it."""
    owners: dict[int, int] = {}
    held: dict[int, int] = {}
    for who in range(len(right)):
        wanted_by: dict[int, int] = {}
        asking, free = deque([who]), None
        while asking and free is None:
            asker = asking.popleft()
            for place in right[asker]:
                if place not in wanted_by:
                    wanted_by[place] = asker
                    if place not in owners:
                        free = place
                        break
                    asking.append(owners[place])
        while free is not None:
            taker = owners[free] = wanted_by[free]
            given_up, held[taker] = held.get(taker), free
            free = given_up
    return owners


def _nearness(claimant: Claimant, written: Period | None) -> tuple[bool, float]:
    """Records written after the item come first, the soonest first."""
    if written is None or claimant.at is None:
        return False, 0
    return written.end < claimant.at, abs(_seconds(written.end) - _seconds(claimant.at))


def _seconds(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0
