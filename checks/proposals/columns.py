"""What one column holds, and what its heading says."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

from checks.readings import Reading
from checks.rules.operands import column_operand
from checks.rules.templates import columns_named
from checks.values import Kind, guess_kind, key_form
from checks.values.spelling import folded, unaccented

T = TypeVar("T")

TIMES = ("date", "datetime")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_SAME_THING = {
    word: words[0]
    for words in map(
        str.split,
        [
            "amount total price value sum paid fee cost betrag summe montant importe",
            "zip postcode postal zipcode plz",
            "company organization organisation business employer firma",
            "quantity qty units menge anzahl",
            "first firstname given forename vorname prenom",
            "last lastname surname family nachname",
            "notes note comments comment message memo description",
            "city town ort",
            "state province region",
            "newsletter marketing subscribed subscribe optin consent",
        ],
    )
    for word in words
}
_SAYS_LITTLE = re.compile(
    r"a|an|at|on|of|to|is|in|do|the|you|your|what|no|num|number|date|time"
    r"|properties|fields|attributes|metadata"
)


class Column:
    def __init__(self, name: str, reading: Reading) -> None:
        """`name` is a heading, or headings combined as checks.toml writes that."""
        self.name, self.reading = name, reading
        self.operand = column_operand(name, reading)
        self.text, self.samples = self.operand.text, self.operand.samples
        self.conventions = self.operand.conventions
        self.kind = guess_kind([name], [(text, self.conventions) for text in self.samples])
        self.is_combined = self.operand.header is None
        self.parts = set(columns_named(name) if self.is_combined else [name])
        self._words = unaccented(folded(_WORD_BREAK.sub(" ", name))).split()
        self.topics = {_SAME_THING.get(w, w) for w in self._words if not _SAYS_LITTLE.fullmatch(w)}
        self._keys: dict[Kind, Counter[str]] = {}

    def is_called(self, pattern: str) -> bool:
        return re.search(rf"\b(?:{pattern})\b", " ".join(self._words)) is not None

    def likeness(self, other: "Column") -> float:
        """How alike the two headings are, from 0 to 1."""
        if "".join(self._words) == "".join(other._words):
            return 1
        return len(self.topics & other.topics) / (len(self.topics | other.topics) or 1)

    def keys(self, kind: Kind) -> Counter[str]:
        """How many rows hold each value, however they spell it."""
        if kind not in self._keys:
            form = key_form(kind, self.conventions)
            self._keys[kind] = Counter(filter(None, map(form, map(self.text, self.reading.rows))))
        return self._keys[kind]

    @property
    def is_row_count(self) -> bool:
        """It goes up one by one, so it may agree with another for no better reason."""
        if self.kind != "id" or not all(re.fullmatch(r"\d{1,18}", key) for key in self.keys("id")):
            return False
        numbers = [int(key) for key in self.keys("id")]
        is_unique = len(numbers) > 0.9 * self.keys("id").total()
        return is_unique and max(numbers) - min(numbers) < 2 * len(numbers)


def columns_with_values(reading: Reading) -> list[Column]:
    columns = (Column(name, reading) for name in reading.columns)
    return [column for column in columns if column.samples]


def whole_names(columns: Sequence[Column]) -> list[Column]:
    """Each two columns that may be the halves of a name, put together."""
    wordy = [each for each in columns if each.kind in ("name", "text") and "{" not in each.name]
    halves = [
        (first, last)
        for first in wordy
        for last in wordy
        if "first" in first.topics and "last" in last.topics
    ]
    if not halves:
        neighbours = list(pairwise(each for each in wordy if each.kind == "name"))
        halves = neighbours + [(last, first) for first, last in neighbours]
    return [Column(f"{{{first.name}}} {{{last.name}}}", first.reading) for first, last in halves]


def spread(things: Sequence[T], most: int) -> Sequence[T]:
    """Up to `most` of them, from all the way through."""
    return things[:: len(things) // most + 1]
