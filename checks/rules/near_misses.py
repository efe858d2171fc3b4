"""The key that was probably meant, when the key itself is not there."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator

_NEIGHBOURS = 4
_SHORTEST_WITH_A_SWAP = 3
_SHORTEST_WITH_A_TYPO = 5
_LONGEST = 200
_NEXT_IN_LINE = 100
"""Numbers as close as this are taken for two of one series, not for a slip."""

_DIGITS = re.compile(r"\d+")
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")
_PUNCTUATION = re.compile(r"(?<!\d)[\W_]|[\W_](?!\d)|[ -]")


class NearMisses:
    def __init__(self, keys: Collection[str], taken: Collection[str]) -> None:
        """`keys` are the record's; those in `taken` are some item's own, and never offered."""
        self._keys = keys
        spare = [key for key in keys if key not in taken and len(key) <= _LONGEST]
        self._by_skeleton = {_skeleton(key): key for key in spare}
        self._spare = set(spare)
        # One slip leaves the start or the end intact, so the key sorts beside it one way round.
        self._forwards = sorted(spare)
        self._backwards = sorted(key[::-1] for key in spare)

    def nearest(self, key: str) -> str | None:
        if len(key) > _LONGEST:
            return None
        if (skeleton := _skeleton(key)) and skeleton in self._by_skeleton:
            return self._by_skeleton[skeleton]
        return next((other for other in self._candidates(key) if self._is_slip(key, other)), None)

    def _candidates(self, key: str) -> Iterator[str]:
        swaps = (key[:i] + key[i + 1] + key[i] + key[i + 2 :] for i in range(len(key) - 1))
        yield from (swap for swap in swaps if swap in self._spare)
        yield from _around(key, self._forwards)
        yield from (other[::-1] for other in _around(key[::-1], self._backwards))

    def _is_slip(self, key: str, other: str) -> bool:
        if abs(len(key) - len(other)) > 1:
            return False
        start = _shared_length(key, other)
        end = _shared_length(key[start:][::-1], other[start:][::-1])
        lost, gained = key[start : len(key) - end], other[start : len(other) - end]
        swapped = len(lost) == 2 and lost == gained[::-1]
        if not swapped and max(len(lost), len(gained)) != 1:
            return False
        if len(key) < (_SHORTEST_WITH_A_SWAP if swapped else _SHORTEST_WITH_A_TYPO):
            return False
        if not _DIGITS.search(lost + gained):
            # Codes can count in letters too: 1042-A, 1042-B.
            return swapped or bool(end) or not (lost and gained) or "@" in key
        return (swapped or not _are_close(key, other)) and not self._is_in_series(other, start)

    def _is_in_series(self, key: str, place: int) -> bool:
        """Whether the number at this place has the one before or after it in the record."""
        for run in _DIGITS.finditer(key):
            if run.start() <= place <= run.end():
                beside = (str(int(run[0]) + step).zfill(len(run[0])) for step in (-1, 1))
                return any(key[: run.start()] + n + key[run.end() :] in self._keys for n in beside)
        return False


def _skeleton(key: str) -> str:
    return _PUNCTUATION.sub("", _LEADING_ZEROS.sub("", key.casefold()))


def _shared_length(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))


def _around(key: str, in_order: list[str]) -> list[str]:
    place = bisect_left(in_order, key)
    return in_order[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]


def _are_close(key: str, other: str) -> bool:
    ours, theirs = _DIGITS.findall(key), _DIGITS.findall(other)
    return len(ours) == len(theirs) and all(
        abs(int(one) - int(two)) <= _NEXT_IN_LINE for one, two in zip(ours, theirs, strict=True)
    )
