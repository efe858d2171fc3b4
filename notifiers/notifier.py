"""What every channel has in common: one attempt, and an honest word on how it went."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import timedelta
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from notifiers.message import Envelope


@dataclass(frozen=True, slots=True)
class Sent:
    reference: str | None = None
    """What a later message needs in order to join this one's thread."""
    warning: str | None = None
    """It went out, but not to everyone."""


@dataclass(frozen=True, slots=True)
class FailedForNow:
    reason: str
    retry_after: timedelta | None = None


@dataclass(frozen=True, slots=True)
class FailedForGood:
    """Trying again will not help until the owner does what `reason` says."""

    reason: str


@dataclass(frozen=True, slots=True)
class Uncertain:
    """It may or may not have arrived."""

    reason: str


Attempt = Sent | FailedForNow | FailedForGood | Uncertain


class Notifier(BaseModel, ABC):
    """A channel: its settings, and how to send to it. Retrying is the outbox's job."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True
    )

    takes_full_report: ClassVar[bool] = False

    type: str

    @abstractmethod
    def send(self, envelope: Envelope) -> Attempt:
        """Try once, within a time limit. Reasons are an owner's words and hold no secret."""

    @abstractmethod
    def probe(self) -> str | None:
        """Reach the channel without sending anything, and say what is wrong, if anything is."""
