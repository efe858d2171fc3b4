"""Differences of typography that mean nothing, whatever the kind of value."""

import re
import unicodedata

_INVISIBLE = (
    "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069"
    "\ufe0f\ufeff"
)
_PLAIN = str.maketrans(
    {
        **dict.fromkeys(_INVISIBLE, ""),
        **dict.fromkeys("‘’‚‛′ʼ´", "'"),
        **dict.fromkeys("“”„‟″", '"'),
        **dict.fromkeys("‐‑‒–—―−﹣", "-"),
        "…": "...",
        # Only the wide and narrow forms: all of NFKC would also make 102 of 10².
        **{chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFF01, 0xFFE7)},
    }
)
_TEXT_MARKER = re.compile(r"""="(.*)"|'(.*[^'])""")
_ACCENT = re.compile("(?<=[A-Za-z])[\u0300-\u036f]+")
_STROKED = str.maketrans("øØłŁđĐ", "oOlLdD")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[A-Za-z0-9]{5,}")


def is_blank(text: str) -> bool:
    return not (text.strip() if text.isascii() else plain(text))


def plain(text: str) -> str:
    """With straight quotes, ordinary dashes, single spaces and nothing invisible."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_PLAIN))
    return " ".join(text.split())


def bare(text: str) -> str:
    """Plain, and without the marks that make a spreadsheet keep a value as text."""
    text = plain(text)
    if text.startswith(("'", "=")) and (marked := _TEXT_MARKER.fullmatch(text)):
        return (marked[1] or marked[2] or "").strip()
    return text


def folded(text: str) -> str:
    """Bare, and without case."""
    text = bare(text).casefold()
    # Turkish pairs I with ı and İ with i, which casefold does not know.
    return text if text.isascii() else text.replace("i\u0307", "i").replace("ı", "i")


def folded_heading(heading: str) -> str:
    """Folded, and with its words apart: "mobilePhone" gives "mobile phone"."""
    return folded(_CAMEL_HUMP.sub(" ", heading))


def squeezed(name: str) -> str:
    """One spelling for has_more, hasMore and "Has more"."""
    return "".join(filter(str.isalnum, name.casefold()))


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    letters = _ACCENT.sub("", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", letters).translate(_STROKED)


def case_matters(code: str) -> bool:
    """Whether capitals are scattered through it, as in the ids that services make up."""
    return any(
        word != word.upper() and word[1:] != word[1:].lower() for word in _WORD.findall(code)
    )


def digits_of(text: str) -> str:
    return "".join(filter(str.isdecimal, text))
