"""Which currency a symbol, a code or a word stands for."""

from functools import cache

from checks.values.locales import country_of
from checks.values.spelling import plain

# A mark that several currencies share means the locale's own, and elsewhere those before the "/".
_MARKS = {
    "$ dollar dollars": "USD / CAD AUD NZD SGD HKD MXN ARS CLP COP UYU TWD JMD TTD",
    "peso pesos": "MXN ARS CLP COP UYU PHP",
    "¥": "JPY / CNY",
    "£": "GBP",
    "kr dkr nkr": "SEK NOK DKK ISK",
    "rs ₨ rupee rupees": "INR / PKR LKR NPR MUR",
    "euro euros": "EUR",
    "us$ $us u$s": "USD",
    "c$ can$ $ca cad$": "CAD",
    "au$ $au aud$": "AUD",
    "s$ sg$": "SGD",
    "fr sfr franken": "CHF",
    "円 yen jp¥": "JPY",
    "元 rmb": "CNY",
    "원": "KRW",
    "reais": "BRL",
    "zł": "PLN",
    "kč": "CZK",
    "₽ руб": "RUB",
    "₺ tl": "TRY",
    "₴": "UAH",
    "₦": "NGN",
    "฿": "THB",
    "rp": "IDR",
    "rm": "MYR",
}


def _tidy_mark(mark: str) -> str:
    return plain(mark).replace(" ", "").rstrip(".")


@cache
def _currencies_by_mark(locale: str) -> dict[str, frozenset[str]]:
    from babel import Locale
    from babel.numbers import get_currency_symbol, get_territory_currencies

    english = Locale("en")
    own = [str(code) for code in get_territory_currencies(country_of(locale))[:1]]
    symbols = english.currency_symbols.items()
    meanings = {str(symbol): [str(code)] for code, symbol in symbols if symbol != code}
    for marks, codes in _MARKS.items():
        usual = codes.partition("/")[0].split()
        meanings |= dict.fromkeys(marks.split(), own if own and own[0] in codes else usual)
    meanings |= {get_currency_symbol(code, locale): own for code in own}
    # Only the common codes count in lower case, since "cup", "kgs" and "top" are codes too.
    meanings |= {code: [code] for codes in [*meanings.values()] for code in codes}
    any_case = {_tidy_mark(mark).lower(): frozenset(codes) for mark, codes in meanings.items()}
    return any_case | {code: frozenset([code]) for code in map(str, english.currencies)}


def currencies_of(marks: str, locale: str) -> frozenset[str] | None:
    """The currencies that "$", "kr" or "CAD $" may mean. None when it is no currency."""
    known = _currencies_by_mark(locale)

    def meaning(mark: str) -> frozenset[str] | None:
        return known.get(mark) or known.get(_tidy_mark(mark).lower())

    # Beside a code, a symbol only repeats it.
    symbol, _, code = marks.rpartition(" ")
    return meaning(marks) or meaning(marks.strip("$€£¥₹ ")) or (meaning(symbol) and meaning(code))
