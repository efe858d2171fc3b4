"""Several values in one cell: tags, choices, line items."""

import csv
import json
import re
from collections import Counter

from checks.values.causes import OTHER, TRUNCATED
from checks.values.spelling import folded, is_blank
from checks.values.terms import Mismatch, Terms

# The first that occurs separates, so that a choice can hold a comma.
_SEPARATORS = "\n\r;；|\t•、,，"
_BULLET = re.compile(r"^[-*•] +")


def separator_of(text: str) -> str | None:
    """What stands between the members; "[" for an array."""
    text = text.strip()
    if text[:1] + text[-1:] in ("[]", "{}"):
        return "["
    return next((mark for mark in _SEPARATORS if mark in text), None)


def read_list(text: str) -> list[str]:
    separator = separator_of(text)
    if separator == "[":
        parts = _array(text.strip())
    elif separator in (None, "\n", "\r"):
        parts = [_BULLET.sub("", line.strip()).rstrip(",;") for line in text.splitlines()]
    else:
        parts = _split(text.strip(), separator or ",")
    return [part.strip() for part in parts if not is_blank(part)]


def _array(text: str) -> list[str]:
    try:
        parsed = json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        inside = text[1:-1].strip()
        if "]" in inside or "}" in inside:
            return _split(text, ";" if ";" in text else ",")
        return _split(inside, ",", quote="'" if inside.startswith("'") else '"')
    if not isinstance(parsed, list):
        return [text] if parsed else []
    return [
        member if isinstance(member, str) else json.dumps(member, ensure_ascii=False)
        for member in parsed
    ]


def _split(text: str, separator: str, quote: str = '"') -> list[str]:
    rows = csv.reader(
        [text], delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
    )
    try:
        return next(rows)
    except csv.Error:
        return text.split(separator)


def members(text: str) -> list[str]:
    return [folded(member) for member in read_list(text)]


def _members_beside(text: str, other: str) -> Counter[str]:
    """Count the members, keeping whole any choice that the other side shows to hold a comma."""
    whole: Counter[str] = Counter()
    parts = members(text)
    if separator_of(text) == ",":
        for choice in members(other):
            pieces = [piece.strip() for piece in choice.split(",")]
            for start in range(len(parts) if len(pieces) > 1 else 0):
                if parts[start : start + len(pieces)] == pieces:
                    del parts[start : start + len(pieces)]
                    whole[choice] += 1
                    break
    return whole + Counter(parts)


def compare_lists(expected: str, found: str, terms: Terms) -> Mismatch | None:
    wanted, held = _members_beside(expected, found), _members_beside(found, expected)
    lost, extra = wanted - held, held - wanted
    if not lost:
        more = Mismatch("other", "The list has more in it than expected; `contains` allows that.")
        return more if extra else None
    if not extra:
        return Mismatch(
            "items_lost", "Part of the list is missing; it may be overwritten instead of added to."
        )
    if folded(expected).startswith(folded(found)):
        return TRUNCATED
    if _outline(lost) == _outline(extra):
        return OTHER
    return Mismatch("items_lost", "Part of the list was replaced.")


def _outline(counted: Counter[str]) -> list[str]:
    """Members that differ only in their figures were miswritten, not replaced."""
    return sorted(re.sub(r"\d+", "0", member) for member in counted.elements())
