"""Finding an item's text inside a record's. No text is ever run as a regular expression."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from checks.values.spelling import folded

# Scripts from U+2E80 up put no spaces between words, so each character stands as one.
_WORD = re.compile(r"\d+|[^\W\d_\u2e80-\U0010ffff]+|[^\W\d_]")
_OPENS_WITH_ADDRESS = re.compile(r"[\w.+'-]+@")
_ENDS_WITH_ADDRESS = re.compile(r"@[\w.-]+\Z")
_ADDRESS_BEGAN = re.compile(r"[^\W\u2e80-\U0010ffff](?:\.|[+'-]{0,3})\Z")
# What follows "ana@x.com" is more of a domain, unless it ends the name of a file.
_ADDRESS_GOES_ON = re.compile(
    r"[a-z\d-]{0,63}\.(?!(?:csv|docx?|eml|html?|ics|jpe?g|json|msg|od[st]|pdf|png|pptx?|rtf|txt"
    r"|vcf|xlsx?|xml|zip)\b)[a-z]{2}",
    re.IGNORECASE,
)


def words_of(text: str) -> list[str]:
    """The runs of letters and the runs of digits: "inv104.pdf" has three."""
    return _WORD.findall(text)


@dataclass(frozen=True, slots=True)
class _Stretch:
    """What stands between two stars. An end that an item filled in must not run on."""

    text: str
    whole_start: bool
    whole_end: bool

    def stands_at(self, text: str, start: int) -> bool:
        return (
            text.startswith(self.text, start)
            and (not self.whole_start or starts_whole(self.text, text, start))
            and (not self.whole_end or ends_whole(self.text, text, start + len(self.text)))
        )


class Pattern:
    """Fixed text, in which * stands for anything, and an item's values, in which it does not."""

    def __init__(self, pieces: Iterable[tuple[str, bool]]) -> None:
        """Each piece comes with whether an item filled it in."""
        groups: list[list[tuple[str, bool]]] = [[]]
        for text, filled_in in pieces:
            first, *rest = [text] if filled_in else text.split("*")
            groups[-1].append((first, filled_in))
            groups += [[(part, False)] for part in rest]
        self._stretches = [
            _stretch([piece for piece in group if piece[0]], place == 0, place == len(groups) - 1)
            for place, group in enumerate(groups)
        ]

    def fits(self, text: str) -> bool:
        """Whether a folded text fits. The earliest place always serves, so nothing backtracks."""
        if len(self._stretches) == 1:
            return text == self._stretches[0].text
        first, *middle, last = self._stretches
        if not first.stands_at(text, 0):
            return False
        reached = len(first.text)
        for stretch in middle:
            places = places_of(stretch.text, text, reached)
            start = next((place for place in places if stretch.stands_at(text, place)), None)
            if start is None:
                return False
            reached = start + len(stretch.text)
        start = len(text) - len(last.text)
        return start >= reached and last.stands_at(text, start)

    def sure_words(self) -> Iterator[str]:
        """Words that every fitting text has among its `words_of`."""
        for stretch in self._stretches:
            for word in _WORD.finditer(stretch.text):
                if (word.start() > 0 or stretch.whole_start) and (
                    word.end() < len(stretch.text) or stretch.whole_end
                ):
                    yield word[0]


def _stretch(pieces: list[tuple[str, bool]], is_first: bool, is_last: bool) -> _Stretch:
    if not pieces:
        return _Stretch("", False, False)
    # The bars keep a space beside a star, which folding would trim.
    text = folded(f"|{''.join(text for text, _ in pieces)}|")[1:-1]
    text = text.lstrip() if is_first else text
    text = text.rstrip() if is_last else text
    return _Stretch(text, is_first or pieces[0][1], is_last or pieces[-1][1])


def starts_whole(part: str, text: str, start: int) -> bool:
    """Whether a part found there is not the tail of a word, or of an address: jo.ana@x.com."""
    return _is_edge(text, start) and not (
        _OPENS_WITH_ADDRESS.match(part) and _ADDRESS_BEGAN.search(text, max(start - 4, 0), start)
    )


def ends_whole(part: str, text: str, end: int) -> bool:
    """Whether a part found there is not the head of a word, or of an address: ana@x.com.au."""
    return _is_edge(text, end) and not (
        _ENDS_WITH_ADDRESS.search(part) and _ADDRESS_GOES_ON.match(text, end)
    )


def _is_edge(text: str, place: int) -> bool:
    """Whether no run of letters, and no run of digits, carries on across this place."""
    return not (0 < place < len(text) and _WORD.fullmatch(text, place - 1, place + 1))


def places_of(part: str, text: str, start: int) -> Iterator[int]:
    while (start := text.find(part, start)) >= 0:
        yield start
        start += 1
