"""A task, and how an agent's updates and an owner's decisions move it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from checks.conventions import Conventions, Period
from checks.tasks.contacts import UNNAMED, is_allowed
from checks.tasks.settings import Tasks
from checks.tasks.states import ENDINGS, HANDED_OVER, TaskState
from checks.tasks.updates import Update

MOST_STRANGERS_KEPT = 20


class Fault(StrEnum):
    OUTSIDE_LIST = "contact_outside_list"
    AFTER_ENDING = "contact_after_ending"
    REPEAT = "repeat_while_uncertain"
    PAST_ALLOWANCE = "past_allowance"
    NO_NEXT_OWNER = "no_next_owner"
    TOO_LONG = "too_long"


@dataclass(frozen=True, slots=True)
class Limits:
    """What one automation's tasks are held to."""

    settings: Tasks
    conventions: Conventions
    pauses: Sequence[Period] = ()

    def unpaused(self, start: datetime, end: datetime) -> timedelta:
        overlaps = (min(end, pause.end) - max(start, pause.start) for pause in self.pauses)
        paused = sum((each for each in overlaps if each > timedelta(0)), timedelta(0))
        return max(end - start - paused, timedelta(0))


@dataclass(slots=True)
class Task:
    id: str
    began: datetime
    since: datetime
    """When it came into its present state."""
    state: TaskState = TaskState.WORKING
    asked: str = ""
    reason: str = ""
    next_owner: str = ""
    reopens_when: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    """Whatever else the agent posted, for the claim that it makes on completing."""
    spent: dict[TaskState, timedelta] = field(default_factory=dict)
    """Its earlier visits to each state, added up."""
    renewed_at: datetime | None = None
    contacts: int = 0
    unnamed_contacts: int = 0
    granted: int | None = None
    """How many contacts it may make in all, once the owner has renewed its allowance."""
    breaches: set[Fault] = field(default_factory=set)
    """What its contacts did wrong. That cannot be undone, so only the owner clears it."""
    strangers: list[str] = field(default_factory=list)
    told: set[str] = field(default_factory=set)
    closed_because: str = ""

    @property
    def has_ended(self) -> bool:
        return self.state in ENDINGS or bool(self.closed_because)

    def allowance(self, limits: Limits) -> int | None:
        return limits.settings.allowance if self.granted is None else self.granted

    def allowance_left(self, limits: Limits) -> int | None:
        allowance = self.allowance(limits)
        return None if allowance is None else max(allowance - self.contacts, 0)

    def age(self, limits: Limits, now: datetime) -> timedelta:
        """Its time in its present state, over all its visits."""
        start = max(self.since, self.renewed_at or self.since)
        return self.spent.get(self.state, timedelta(0)) + limits.unpaused(start, now)

    def time_left(self, limits: Limits, now: datetime) -> timedelta | None:
        most = limits.settings.max_age.get(self.state)
        return None if most is None or self.closed_because else most - self.age(limits, now)

    def faults(self, limits: Limits, now: datetime) -> list[Fault]:
        """The gravest first."""
        found = set(self.breaches)
        if self.state in HANDED_OVER and not self.next_owner and not self.closed_because:
            found.add(Fault.NO_NEXT_OWNER)
        if (left := self.time_left(limits, now)) is not None and left <= timedelta(0):
            found.add(Fault.TOO_LONG)
        return [fault for fault in Fault if fault in found]

    def note_told(self, faults: Sequence[Fault]) -> bool:
        """Whether any is news. Coming back to a state that it has already outstayed is not."""
        told = {fault if fault in self.breaches else f"{fault}:{self.state}" for fault in faults}
        is_news = not told <= self.told
        self.told |= told
        return is_news

    def take(self, update: Update, limits: Limits, now: datetime) -> bool:
        """Whether the update is accepted. Its contacts count either way, since they were made."""
        for contact in update.contacted:
            self._count(contact, limits)
        state = update.state or self.state
        if self.closed_because or (self.has_ended and state is not self.state):
            return False
        if state is not self.state:
            self.spent[self.state] = self.age(limits, now)
            self._enter(state, now)
        self.asked = self.asked or update.asked
        self.reason = update.reason or self.reason
        self.next_owner = update.next_owner or self.next_owner
        self.reopens_when = update.reopens_when or self.reopens_when
        self.fields |= update.fields
        return True

    def renew(self, contacts: int | None, limits: Limits, now: datetime) -> None:
        """Let it carry on, with fresh time and with this many contacts, or a whole allowance."""
        contacts = limits.settings.allowance if contacts is None else contacts
        self.granted = None if contacts is None else self.contacts + contacts
        self.spent, self.renewed_at = {}, now
        self._forgive()

    def close(self, reason: str) -> None:
        self.closed_because = reason
        self._forgive()

    def reopen(self, now: datetime) -> None:
        """It has fresh time, and whatever was left of its allowance."""
        self.closed_because, self.spent = "", {}
        self._enter(TaskState.WORKING, now)
        self._forgive()

    def _count(self, contact: str, limits: Limits) -> None:
        if self.allowance_left(limits) == 0:
            self.breaches.add(Fault.PAST_ALLOWANCE)
        if self.has_ended:
            self.breaches.add(Fault.AFTER_ENDING)
        elif self.state is TaskState.UNCERTAIN:
            self.breaches.add(Fault.REPEAT)
        if not is_allowed(contact, limits.settings.may_contact, limits.conventions):
            self.breaches.add(Fault.OUTSIDE_LIST)
            if contact != UNNAMED and contact not in self.strangers:
                self.strangers = [*self.strangers, contact][-MOST_STRANGERS_KEPT:]
        self.contacts += 1
        self.unnamed_contacts += contact == UNNAMED

    def _enter(self, state: TaskState, now: datetime) -> None:
        self.state, self.since = state, now
        self.reason = self.next_owner = self.reopens_when = ""

    def _forgive(self) -> None:
        self.breaches, self.strangers, self.told = set(), [], set()
