"""A mistake in checks.toml, and where it is."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from checks.words import count_of, listed, nearest, quoted, shortened

Place = tuple[str | int, ...]
"""The keys that lead to a setting. A number picks one entry of a list."""

_MOST_SHOWN = 200


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    place: Place = ()
    line: int | None = None

    @property
    def where(self) -> str:
        return " > ".join(
            f"no. {step + 1}" if isinstance(step, int) else shortened(" ".join(step.split()), 60)
            for step in self.place
        )

    def __str__(self) -> str:
        lead = ", ".join(filter(None, [f"line {self.line}" if self.line else "", self.where]))
        return f"{lead}: {self.message}" if lead else self.message


class SettingsError(Exception):
    """The file cannot be used. Its text is the whole list of problems, for the owner."""

    def __init__(self, path: Path, problems: Iterable[Problem]) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda problem: problem.line or 0)
        lines = [f"{path} has {count_of(len(self.problems), 'problem')}:"]
        lines += map(str, self.problems[:_MOST_SHOWN])
        if unshown := self.problems[_MOST_SHOWN:]:
            lines.append(f"… and {len(unshown):,} more. Is this the right file?")
        super().__init__("\n  ".join(lines))


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Name the nearest of `known`, or all of them when none is near."""
    names = list(known)
    if meant := nearest(name, names):
        return f"Did you mean {quoted(meant)}?"
    return f"You have {listed(map(quoted, names), most=30)}." if names else ""
