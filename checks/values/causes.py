"""Why a value is wrong: the causes, and the faults that can strike any kind of value."""

import re
from decimal import Decimal

from checks.values.spelling import bare, folded, is_blank, plain, unaccented
from checks.values.terms import Mismatch

OTHER = Mismatch("other", "")
BLANK = Mismatch("blank", "The field was left empty; the automation may not fill it in.")
NOT_BLANK = Mismatch("other", "The field should have been empty.")
SPREADSHEET_ERROR = Mismatch(
    "spreadsheet_error",
    "The cell shows a spreadsheet error; a formula failed, or the value was taken for one.",
)
UNFILLED_TEMPLATE = Mismatch(
    "unfilled_template", "The automation wrote a field's placeholder instead of filling it in."
)
PLACEHOLDER = Mismatch(
    "placeholder",
    "This is what a program writes when it has no value; an earlier step probably gave nothing.",
)
GARBLED = Mismatch(
    "garbled_encoding",
    "Some characters were garbled on the way; two steps disagree on how text is encoded.",
)
LEADING_ZEROS_LOST = Mismatch(
    "leading_zeros_lost", "The leading zero was lost; the column is probably formatted as a number."
)
ROUNDED_ID = Mismatch(
    "rounded_id", "The last digits were rounded away; it was handled as a number instead of text."
)
TRUNCATED = Mismatch("truncated", "The end was cut off.")

_SPREADSHEET_ERROR = re.compile(
    r"\s*(?:#(?:N/A|N/D|N/B|NV|DIV/0!|DEEL/0!|GETTING_DATA|#{2,}"
    r"|[¡¿]?(?:ERROR|REF|RIF|VALUE|VALEUR|VALORE?|WERT|WAARDE|BEZUG|VERW|NAME|NAAM|NOME?|NOMBRE"
    r"|NUM|NÚM|ZAHL|GETAL|NULL|NULO?|LEEG|DIV/0|SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN"
    r"|FEHLER|ERREUR|ERRO)[!?]|ERROR)|Err:5\d\d)\s*",
    re.IGNORECASE,
)
_NO_VALUE = re.compile(
    r"\[object \w+\]|\bundefined|undefined\b|\b(?:null|NULL|NaN|None|nil)\b"
    r"|(?i:\binvalid date)|\bSystem\.\w+[.\[]|<\w[\w.]* object at 0x"
)
_ONLY_NO_VALUE = re.compile(
    r"[(<\[]?(?:null|none|nil|nan|nat|n/?a|-?inf(?:inity)?|array|object|collection|empty|blank"
    r"|no value|no data|not set|\\n|\[\]|\{\}|0000-00-00.*)[)>\]]?"
)
_TEMPLATE = re.compile(
    r"\{\{|\{%|[$#@%]\{|<%|\[\[\s*\w|\*\|\w|<<\s*\w[^<>]{0,80}>>|«\w+»|\{[!$]?[\w. :-]{1,80}\}"
    r"|%(?![A-F]\d|[A-F]{2}[^A-Z])[A-Za-z_][\w.]{2,80}%|%\(\w+\)s"
    r"|(?<![\w%])%[sd]\b|\$(?:json|node|input)\b|\$\(['\"]"
    r"|\$[A-Z_]{4,}|\$[a-z]+[_A-Z]|\[(?!object |blank|empty|null)[A-Za-z][A-Za-z_. ]{2,40}\]"
    r"|\b__[A-Za-z]\w{0,80}__\b|\b(?:YYYY|yyyy)\b"
)
_SECOND_BYTE = "\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ"
_GARBLED = re.compile(
    f"[\ufffd\x00\x80-\x9f]|[Â-ÅÐÑâ-éïð][{_SECOND_BYTE}]|√[^\\x00-\\x7f]|‚Ä"
    r"|&(?:[A-Za-z]{2,8}|#\d{2,7}|#[xX][0-9A-Fa-f]{2,6});|%[0-9A-Fa-f]{2}|%u[0-9A-Fa-f]{4}"
    r"""|\\(?:u[0-9A-Fa-f]{4}|x[0-9A-Fa-f]{2}|[nrt'"/])|=[0-9A-F]{2}|=\?[\w-]+\?[BbQq]\?"""
    r"|_x[0-9A-F]{4}_|</?(?:br|p|div)\s*/?>"
)
_FOREIGN = re.compile(r"[^\x00-\x7f]+")
_FOREIGN_OR_LOST = re.compile(r"(?:[^\x00-\x7f]|\?)+")
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?[Ee]\+?\d{1,2}")
_WHOLE = re.compile(r"(\d+)(?:[.,]00?)?")
_FAITHFUL_DIGITS = 15


def is_spreadsheet_error(text: str) -> bool:
    return ("#" in text or "Err:" in text) and _SPREADSHEET_ERROR.fullmatch(text) is not None


def junk_in(found: str, expected: str = "") -> Mismatch | None:
    """What is plainly wrong with the found text, apart from anything the expected text has too."""

    def added(pattern: re.Pattern[str]) -> bool:
        return len(pattern.findall(found)) > len(pattern.findall(expected))

    if is_blank(found):
        return BLANK
    if is_spreadsheet_error(found):
        return SPREADSHEET_ERROR
    if added(_TEMPLATE):
        return UNFILLED_TEMPLATE
    if added(_NO_VALUE) or _ONLY_NO_VALUE.fullmatch(folded(found)):
        return PLACEHOLDER
    if added(_GARBLED) or _characters_replaced(expected, found):
        return GARBLED
    return None


def _characters_replaced(expected: str, found: str) -> bool:
    if expected != found and found in (expected.replace("+", " "), expected.replace(" ", "+")):
        return True
    if expected.isascii() or _FOREIGN_OR_LOST.split(expected) != _FOREIGN_OR_LOST.split(found):
        return False
    if found.count("?") > expected.count("?"):
        return True
    return any(
        _FOREIGN.findall(expected.encode(written, "ignore").decode(read, "ignore"))
        == _FOREIGN.findall(found)
        for written, read in [
            ("utf-8", "cp1251"),
            ("utf-8", "cp437"),
            ("utf-8", "cp850"),
            ("utf-8", "cp932"),
            ("utf-8", "gbk"),
            ("cp1252", "cp850"),
            ("cp1252", "mac_roman"),
            ("cp932", "cp1252"),
        ]
    )


def lost_in_text(expected: str, found: str) -> Mismatch:
    """The cause, for two texts that are known to differ."""
    whole, part = folded(expected), folded(found)
    start = part.removesuffix("...").rstrip()
    if start and whole.startswith(start):
        return TRUNCATED
    if unaccented(whole) == unaccented(part):
        return Mismatch("other", "Only the accents differ.")
    return lost_as_number(bare(expected), found) or OTHER


def lost_as_number(digits: str, found: str) -> Mismatch | None:
    """What happens to a run of digits that something takes for a number."""
    found = plain(found)
    if _SCIENTIFIC.fullmatch(found):
        return ROUNDED_ID
    if not digits.isdecimal() or not (whole := _WHOLE.fullmatch(found)):
        return None
    kept = whole[1]
    if len(kept) < len(digits) and kept.lstrip("0") == digits.lstrip("0"):
        return LEADING_ZEROS_LOST
    if len(kept) != len(digits) or len(digits) < 10 or kept == digits:
        return None
    zeros = len(kept) - len(kept.rstrip("0"))
    doubtful = max(zeros if zeros > 2 else 0, len(digits) - _FAITHFUL_DIGITS)
    near = abs(Decimal(kept) - Decimal(digits)) < Decimal(1).scaleb(min(doubtful, 99))
    return ROUNDED_ID if near else None
