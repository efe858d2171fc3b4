"""What is sent. Every string is plain text, which each notifier must keep plain."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Tone = Literal["problem", "recovery", "notice"]


@dataclass(frozen=True, slots=True)
class Part:
    label: str
    text: str
    links: tuple[tuple[str, str], ...] = ()
    """Each a label and an address."""


@dataclass(frozen=True, slots=True)
class Message:
    title: str
    tone: Tone = "notice"
    parts: tuple[Part, ...] = ()
    footer: str = ""
    full_text: str | None = None
    """With `full_html`, a long form that email sends in place of the parts."""
    full_html: str | None = None

    def as_text(self) -> str:
        """Everything under the title."""
        paragraphs = []
        for part in self.parts:
            lines = [part.label, part.text, *(f"{label}: {url}" for label, url in part.links)]
            paragraphs.append("\n".join(filter(None, lines)))
        return "\n\n".join(filter(None, [*paragraphs, self.footer]))


@dataclass(frozen=True, slots=True)
class Envelope:
    """One message on its way to one channel."""

    id: str
    """The same on every attempt, and never used for another message."""
    message: Message
    written_at: datetime
    thread: str | None = None
    """The `Sent.reference` of the alert that this follows."""
    maybe_sent: bool = False
    """An earlier attempt may have gone through."""
