"""Which currency a symbol, a code or a word stands for."""

from functools import cache

from checks.values.locales import country_of
from checks.values.spelling import folded

# A mark that several currencies share means the locale's own, and elsewhere those before the "/".
_MARKS = {
    "$ dollar dollars": "USD / CAD AUD NZD SGD HKD MXN ARS CLP COP UYU TWD JMD TTD BRL",
    "peso pesos": "MXN ARS CLP COP UYU PHP",
    "¥": "JPY / CNY",
    "£ pound pounds": "GBP",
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


def _spelled(mark: str) -> str:
    return folded(mark).replace(" ", "").rstrip(".")


@cache
def _currencies_by_mark(locale: str) -> dict[str, frozenset[str]]:
    from babel import Locale
    from babel.numbers import get_currency_symbol, get_territory_currencies

    english = Locale("en")
    meanings = {code: [code] for code in english.currencies}
    meanings |= {symbol: [code] for code, symbol in english.currency_symbols.items()}
    own = get_territory_currencies(country_of(locale))[:1]
    for marks, codes in _MARKS.items():
        usual = codes.partition("/")[0].split()
        meanings |= dict.fromkeys(marks.split(), own if own and own[0] in codes else usual)
    meanings |= {get_currency_symbol(code, locale): own for code in own}
    return {_spelled(mark): frozenset(codes) for mark, codes in meanings.items()}


def currencies_of(marks: str, locale: str) -> frozenset[str] | None:
    """The currencies that "$", "kr" or "CAD $" may mean. None when it is no currency."""
    known = _currencies_by_mark(locale)
    if whole := known.get(marks) or known.get(_spelled(marks)):
        return whole
    # Beside a code, a symbol only repeats it.
    code = _spelled(marks).strip("$€£¥₹")
    if code in known:
        return known[code]
    symbol, _, last = marks.rpartition(" ")
    return known.get(_spelled(last)) if _spelled(symbol) in known else None
