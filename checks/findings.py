"""What every check hands to the one incident policy."""

from dataclasses import dataclass, field
from enum import StrEnum


class State(StrEnum):
    FINE = "fine"
    WRONG = "wrong"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Detail:
    """One item or run that a message points at."""

    title: str
    lines: tuple[str, ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    """Each a label and an address."""


@dataclass(frozen=True, slots=True)
class Story:
    """The four things that every message says, in an owner's words."""

    headline: str
    expected: str = ""
    happened: str = ""
    likely_cause: str = ""
    next_step: str = ""
    details: tuple[Detail, ...] = ()


@dataclass(frozen=True, slots=True)
class Finding:
    subject: str
    """What it is about, such as "heartbeat:tag-leads". A subject has one open incident at most."""
    state: State
    cause: str
    story: Story
    automations: tuple[str, ...] = ()
    """Whose channels hear of it. With none, every channel does."""
    news: bool = False
    """Worth telling even while the incident is open and acknowledged: a newly wrong item."""
    times: int = 1
    """How many runs in a row an unknown finding stands for."""
    once: bool = field(default=False, kw_only=True)
    """Told one time, with no reminders."""
