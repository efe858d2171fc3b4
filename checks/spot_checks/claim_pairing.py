"""Shares a key's records out among its claims: each record for one claim, and `done` first."""

from collections.abc import Container, Sequence
from datetime import timedelta

from checks.conventions import Period
from checks.spot_checks.items import Item
from checks.spot_checks.pairing import LATE_RECORD, Claimant, Faults, Record, pair_off
from checks.spot_checks.settings import SpotCheck
from checks.spot_checks.verdicts import Role

# A look takes its time before it reads, so what it saw can be a little newer than its verdict.
LONGEST_READ = timedelta(minutes=1)


def pair_claims(
    check: SpotCheck,
    claims: Sequence[Item],
    records: Sequence[Record],
    faults: Faults,
    still_open: Container[int],
) -> dict[int, Claimant]:
    claimants = {each.identity: _claimant(each, check, still_open) for each in claims}
    done = sorted(
        (each for each in claims if each.role == Role.DONE),
        key=lambda each: _priority(each, claimants[each.identity], records),
    )
    # One that was found to be an honest failure has no record, and must not hide a duplicate.
    rest = [each for each in claims if each.role != Role.DONE and not each.stored.verified_at]
    rest.sort(key=lambda each: each.stored.began, reverse=True)
    first, second = ([claimants[each.identity] for each in group] for group in (done, rest))
    if check.records == "one_per_item":
        left = pair_off(first, records, faults, _nearness)
    else:
        left = [each for each in records if _fit(second, each, faults) < _fit(first, each, faults)]
    for row, written in pair_off(second, left, faults, _nearness):
        doubled = [
            (bool(each.stored.verified_at), faults(own.row, row), _nearness(own, written), place)
            for place, (each, own) in enumerate(zip(done, first, strict=True))
            if own.may_have(written)
        ]
        if doubled:
            first[min(doubled)[-1]].extras.append(row)
    return claimants


def _claimant(item: Item, check: SpotCheck, still_open: Container[int]) -> Claimant:
    stored = item.stored
    if stored.verified_at:
        until = stored.verified_at + LONGEST_READ
    elif item.role == Role.DONE and item.identity in still_open:
        until = None
    else:
        until = stored.at + check.wait + LATE_RECORD
    # A record's period ends just after its last moment: 11:59 is before a plan of 12:00:00.
    return Claimant(item.row, stored.at, stored.began + timedelta.resolution, until)


def _priority(item: Item, claimant: Claimant, records: Sequence[Record]) -> tuple[bool, bool, int]:
    """A record that has verified one claim stays with it. Next come those made after a record."""
    follows_one = any(
        written and claimant.may_have(written) and written.start <= item.stored.at
        for _, written in records
    )
    return not item.stored.verified_at, not follows_one, item.identity


def _nearness(claimant: Claimant, written: Period | None) -> tuple[bool, float]:
    """An agent acts and then claims, so records from before the claim come first."""
    if written is None or claimant.at is None:
        return False, 0
    return written.start > claimant.at, abs((written.start - claimant.at).total_seconds())


def _fit(claimants: Sequence[Claimant], record: Record, faults: Faults) -> float:
    return min((faults(each.row, record[0]) for each in claimants), default=float("inf"))
