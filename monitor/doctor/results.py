"""What `doctor` has to say of one thing."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Contact:
    """How reaching one source or channel went."""

    name: str
    summary: str = ""
    problems: list[str] = field(default_factory=list)
    """What stops a check or a message, each with its cure."""
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Advice:
    cause: str
    message: str
    automation: str | None = None
