"""Holds an agent to its word: `done` needs its record, and `failed` must have none."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

from checks.findings import About
from checks.readings import Row
from checks.rules import Difference
from checks.spot_checks.claim_items import ClaimItems
from checks.spot_checks.claim_pairing import pair_claims
from checks.spot_checks.items import Item
from checks.spot_checks.judging import Judge
from checks.spot_checks.pairing import Claimant, Record
from checks.spot_checks.settings import SpotCheck
from checks.spot_checks.unchanged import NoPlan, Unchanged
from checks.spot_checks.verdicts import Judgement, Role, Verdict
from checks.spot_checks.waiting import time_to_finish
from checks.values import Unreadable
from checks.words import listed, quoted

# A record's time that is vaguer than this cannot say which side of a plan it is on.
FINE_ENOUGH = timedelta(minutes=1)


def before_reading_claim(
    item: Item, items: ClaimItems, check: SpotCheck, about: About, now: datetime
) -> Judgement | None:
    """What can be said of a claim without the record, beyond what can be said of any item."""
    if item.role == Role.PLANNED:
        due = item.stored.at + time_to_finish(check)
        if due > now:
            reason = f"The agent has until {about.when(due)} to say how its plan ended."
            return Judgement(Verdict.PENDING, reason, "planned", until=due)
        reason = (
            f"It is unfinished. The agent planned it on {about.when(item.stored.at)}, and never "
            "said whether it was done or had failed."
        )
        return Judgement(Verdict.UNCHECKED, reason, "unfinished")
    needs_all = item.role == Role.DONE and item.stored.at + check.wait <= now
    if items.lacking and (needs_all or not item.key or item.in_scope is None):
        return Judgement(Verdict.UNCHECKED, next(iter(items.lacking.values())), "unreadable_item")
    if not item.key:
        reason = (
            f"The claim {quoted(item.stored.claim.id)} has a blank key, so we cannot look it up."
        )
        return Judgement(Verdict.UNCHECKED, reason, "blank_key")
    return None


class ClaimJudge(Judge):
    def _among(self, item: Item, matches: Sequence[Row]) -> Judgement:
        if item.role == Role.FAILED:
            return self._said_to_have_failed(item, matches)
        judgement = super()._among(item, matches)
        if judgement.verdict is not Verdict.MISSING:
            return judgement
        reason = f"The agent said that it was done. {judgement.reason}"
        return replace(judgement, reason=reason, cause="false_success")

    def _pair(self, siblings: Sequence[Item], records: Sequence[Record]) -> dict[int, Claimant]:
        return pair_claims(self._check, siblings, records, self._faults, self._still_open)

    def _said_to_have_failed(self, item: Item, matches: Sequence[Row]) -> Judgement:
        if self._record.incomplete:
            return self._cut_off()
        record = self._share_of(item, matches).record
        if record is None or self._was_there_anyway(item, record):
            reason = f"An honest failure: the agent said that it failed, and {self._place} agrees."
            honest = Judgement(Verdict.VERIFIED, reason, "honest_failure")
            return self._unless_it_did_harm(item, matches, honest)
        written, stored = self._written.get(id(record)), item.stored
        if written is None or written.start < stored.began - FINE_ENOUGH:
            reason = (
                f"The agent said that it failed, and {self._place} has a record for it, but no "
                "time to tell whether that was there before. Give the source a time_column that "
                "holds the time of day."
            )
            return Judgement(Verdict.UNCHECKED, reason, "no_time", record=record)
        if self._waits and self._waits(record):
            return self._still_in_progress(item, record)
        if stored.at < written.start <= self._now < (ends := written.start + self._check.wait):
            reason = "A record came after the failure. It may be a retry's, whose claim is to come."
            return Judgement(Verdict.PENDING, reason, "waiting", record=record, until=ends)
        reason = f"The agent said that it failed, but it is in {self._place}."
        return Judgement(Verdict.UNEXPECTED, reason, "false_failure", record=record)

    def _was_there_anyway(self, item: Item, record: Row) -> bool:
        """A contact exists whether or not an update to it failed. Only its values can tell."""
        return self._check.records != "one_per_item" and any(
            each.expected.strip() for each in self._differences(item, record)
        )

    def _unless_it_did_harm(
        self, item: Item, matches: Sequence[Row], honest: Judgement
    ) -> Judgement:
        """A failed attempt can still move a field. A retry that worked answers for both."""
        done = [each for each in self._items.sharing_key(item) if each.role == Role.DONE]
        if any(each.stored.at >= item.stored.began for each in done):
            return honest
        judgements = (self._unless_moved(item, record, honest) for record in matches)
        return next((each for each in judgements if each.differences), honest)

    def _compared(self, item: Item, record: Row) -> Judgement:
        judgement = self._unless_replaced(item, record, super()._compared(item, record))
        return self._unless_moved(item, record, judgement)

    def _unless_moved(self, item: Item, record: Row, judgement: Judgement) -> Judgement:
        if not self._check.unchanged:
            return judgement
        try:
            moved = self._unchanged.differences(item.stored.held, record)
        except NoPlan as error:
            unknown = Judgement(Verdict.UNCHECKED, str(error), "no_plan", record=record)
            return unknown if judgement.verdict is Verdict.VERIFIED else judgement
        if not moved:
            return judgement
        reason = f"{listed(each.field for each in moved)} should not have changed since the plan."
        reason = f"{judgement.reason} Also, {reason}" if judgement.differences else reason
        differences = [*judgement.differences, *moved]
        return Judgement(Verdict.MISMATCH, reason, differences[0].cause, differences, record)

    def _unless_replaced(self, item: Item, record: Row, judgement: Judgement) -> Judgement:
        """One record holds one value, so a later claim's may have overwritten a true one."""
        if not judgement.differences or self._check.records != "one_per_key":
            return judgement
        done = [each for each in self._items.sharing_key(item) if each.role == Role.DONE]
        last = max(done, key=lambda each: (each.at, each.identity))
        wanted_still = {(each.field, each.expected) for each in self._differences(last, record)}
        if any((each.field, each.expected) in wanted_still for each in judgement.differences):
            return judgement
        reason = (
            f"The later claim {quoted(last.stored.claim.id)} gave this record other values, so it "
            "no longer shows whether this one was true."
        )
        return Judgement(Verdict.UNCHECKED, reason, "replaced", record=record)

    def _differences(self, item: Item, record: Row) -> list[Difference]:
        try:
            return self._expect.differences(item.row, record)
        except Unreadable:
            return []

    @cached_property
    def _unchanged(self) -> Unchanged:
        return Unchanged(self._check, self._record)
