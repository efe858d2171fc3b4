"""Formats that make a code of a number: 2139 shown as 02139 is a postcode, and is read as shown."""

import re

_PIECE = re.compile(r'"([^"]*)"|\\(.)|([- ()])|0')


def pads_with_zeros(code: str) -> bool:
    return "00" in code and not _PIECE.sub("", code)


def zero_padded(number: float, code: str) -> str | float:
    """The number as that format shows it, where that hides neither a sign nor a fraction."""
    if number < 0 or not number.is_integer():
        return number
    pieces = list(_PIECE.finditer(code))
    places = sum(piece[0] == "0" for piece in pieces)
    digits = f"{int(number):0{places}}"
    spare = len(digits) - places + 1
    fillings = iter([digits[:spare], *digits[spare:]])
    return "".join(next(fillings) if p[0] == "0" else "".join(p.groups("")) for p in pieces)
