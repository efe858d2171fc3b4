"""Codes that only look like numbers: order numbers, postcodes, SKUs."""

import re

from checks.values.causes import LEADING_ZEROS_LOST, lost_as_number, lost_in_text
from checks.values.spelling import bare, case_matters
from checks.values.terms import Mismatch, Terms
from checks.values.texts import ONLY_CASE

TURNED_INTO_DATE = Mismatch(
    "turned_into_date", "A spreadsheet took the code for a date; format the column as plain text."
)

_SIGN = re.compile(r"^(?:#|№|[Nn][or]\.|[Nn][°º]) ?(?=\w)")
_AS_NUMBER = re.compile(r"(\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.00?)?|(\d+),00?")
_UUID = re.compile(r"\{?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\}?", re.IGNORECASE)
_BREAK = re.compile(r"[ -]")
_PADDING = re.compile(r"(?<![\d.])0+(?=\d)")
_MONTH = r"(?:jan|feb|f[eé]v|m[aä]r|mrz|[ae][pbv]r|ma[yi]|mei|ju[nli]|a[ugo]|se[pt]|o[ckuc]t|nov|d[eéi][cz])"
_TAKEN_FOR_DATE = re.compile(
    rf"\d{{1,4}}[-/.]\d{{1,4}}(?:[-/.]\d{{1,4}})?|{_MONTH}\w*[- ]?\d{{1,4}}|\d{{1,2}}[- ]?{_MONTH}\w*",
    re.IGNORECASE,
)
_SHOWN_AS_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}(?:[ T].*)?|[2-5]\d{{4}}(?:\.0)?"
    rf"|\d\d?[-/. ]+{_MONTH}.*|(?:\w{{3}},? )?{_MONTH}\w*[-/. ]+\d.*",
    re.IGNORECASE,
)


def tidy_id(text: str) -> str:
    """Without a number sign, or what a numeric cell adds: "#1042" and "1,042.0" give "1042"."""
    if text.isascii() and text.isalnum():
        return text
    code = _SIGN.sub("", bare(text))
    if number := _AS_NUMBER.fullmatch(code):
        return (number[1] or number[2]).replace(",", "")
    return code


def id_key(text: str) -> str:
    code = tidy_id(text)
    if code.isdecimal():
        return code
    if uuid := _UUID.fullmatch(code):
        return uuid[1].replace("-", "").upper()
    return (code if case_matters(code) else code.upper()).replace(" ", "")


def compare_ids(expected: str, found: str, terms: Terms) -> Mismatch | None:
    wanted, held = tidy_id(expected), tidy_id(found)
    if id_key(wanted) == id_key(held):
        if not _spaced_otherwise(wanted, held):
            return None
    elif wanted.upper() == held.upper():
        return ONLY_CASE
    elif not terms.guessed and _only_breaks_differ(wanted, held):
        return None
    if len(held) < len(wanted) and _PADDING.sub("", wanted) == _PADDING.sub("", held):
        return LEADING_ZEROS_LOST
    if _TAKEN_FOR_DATE.fullmatch(wanted) and _SHOWN_AS_DATE.fullmatch(held):
        return TURNED_INTO_DATE
    return lost_as_number(_BREAK.sub("", wanted), held) or lost_in_text(wanted, held)


def _spaced_otherwise(wanted: str, held: str) -> bool:
    """Whether both part their figures, at different places: "1 23" and "12 3"."""
    figures = [re.findall(r"\d+", code) for code in (wanted, held)]
    return figures[0] != figures[1] and all(re.search(r"\d \d", code) for code in (wanted, held))


def _only_breaks_differ(wanted: str, held: str) -> bool:
    """Hyphens may become spaces. They may go, unless that runs short figures together."""
    parts = [_BREAK.split(id_key(code) if " " not in code else code.upper()) for code in (wanted, held)]
    joined = "".join(parts[0])
    if joined != "".join(parts[1]) or not all(parts[0] + parts[1]):
        return False
    same_figures = re.findall(r"\d+", wanted) == re.findall(r"\d+", held)
    return same_figures or (len(joined) >= 8 and min(map(len, parts)) == 1)
