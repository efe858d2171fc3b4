"""What a locale says about decimal marks, currencies and dates. Each answer is worked out once."""

from functools import cache
from typing import TYPE_CHECKING

from checks.values.spelling import folded, unaccented

if TYPE_CHECKING:
    from babel import Locale


def _locale(name: str) -> "Locale":
    from babel import Locale

    return Locale.parse(name)


@cache
def country_of(locale: str) -> str:
    """The locale's country, or for a bare language the likeliest one."""
    from babel.core import get_global

    known = _locale(locale)
    likeliest: str = get_global("likely_subtags").get(known.language, "US")
    return known.territory or likeliest.rpartition("_")[2]


@cache
def decimal_mark(locale: str) -> str:
    from babel.numbers import get_decimal_symbol

    return "," if get_decimal_symbol(locale) == "," else "."


@cache
def date_order(locale: str) -> str:
    """How 01/02/03 is read: "dmy", "mdy" or "ymd"."""
    return _order(locale, "short")


@cache
def day_comes_first(locale: str) -> bool:
    """How 01/02/2003 is read, also where the year usually leads."""
    return _order(locale, "long" if date_order(locale) == "ymd" else "short") == "dmy"


def _order(locale: str, length: str) -> str:
    pattern = _locale(locale).date_formats[length].pattern
    return "".join(sorted("dMy", key=pattern.find)).lower()


def date_word(word: str) -> str:
    return unaccented(folded(word)).strip(".")


@cache
def month_numbers(locale: str) -> dict[str, int]:
    """Months by name and by every clear abbreviation, in the locale's language and in English."""
    numbers = {"mrz": 3}
    for language in ("en", locale):
        starts: dict[str, set[int]] = {}
        for widths in _locale(language).months.values():
            for number, name in (*widths["wide"].items(), *widths["abbreviated"].items()):
                word = date_word(name).split()[-1].removeprefix("d'")
                for length in range(min(3, len(word)), len(word) + 1):
                    starts.setdefault(word[:length], set()).add(number)
        numbers |= {start: min(months) for start, months in starts.items() if len(months) == 1}
    return numbers


@cache
def weekday_words(locale: str) -> frozenset[str]:
    names = (
        name
        for language in ("en", locale)
        for width in ("wide", "abbreviated", "short")
        for name in _locale(language).days["format"][width].values()
    )
    words = (word for name in names for word in date_word(name).split("-"))
    return frozenset([*words, "tues", "thur", "thurs"])
