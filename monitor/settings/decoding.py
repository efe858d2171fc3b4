"""Text, however an editor saved it."""

import codecs
import re

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_NOT_PLAIN_TEXT = re.compile(r"\A(?:\{\\rtf|%PDF)|\x00")


class NotText(Exception):
    """The bytes are a document of some other kind."""


def decoded(data: bytes) -> str:
    """Give the text with no byte-order mark, and with plain line ends."""
    try:
        text = data.decode(_encoding(data))
    except UnicodeError:
        raise NotText from None
    if _NOT_PLAIN_TEXT.search(text):
        raise NotText
    return re.sub(r"\r\r?\n|\r", "\n", text).lstrip("\ufeff").removesuffix("\x1a")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    if 0 in data[:2]:
        return "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        data.decode()
    except UnicodeError:
        return "cp1252"
    return "utf-8"
