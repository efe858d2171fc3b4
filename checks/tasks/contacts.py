"""Whom an agent contacted, and whether it was allowed to."""

import re
from collections.abc import Sequence

from checks.conventions import Conventions
from checks.rules.patterns import Pattern
from checks.values import read_bool
from checks.values.locales import country_of
from checks.values.phones import read_phone, tidy_phone
from checks.values.spelling import folded
from checks.values.texts import read_email

UNNAMED = ""

_COUNT = re.compile(r"[0-9]{1,2}")
_DOMAIN = re.compile(r"@?[\w*-]+(?:\.[\w-]+)+")
_PHONE_PATTERN = re.compile(r"\(?\+?[0-9 ()./*-]+")


def contacts_in(text: str) -> list[str]:
    """One entry for each contact. "true" and a small number say how many, but not who."""
    text = text.strip()
    if _COUNT.fullmatch(text):
        return [UNNAMED] * int(text)
    if folded(text) in ("", "none", "null", "nobody"):
        return []
    if (answer := read_bool(text)) is not None:
        return [UNNAMED] if answer else []
    parts = [part.strip() for part in re.split(r"[,;\n]", text) if part.strip()]
    # A comma also stands in a name: "Venn, Priya <priya@example.com>".
    if parts and all(read_email(part) or read_phone(part, Conventions()) for part in parts):
        return parts
    return [text]


def is_allowed(contact: str, may_contact: Sequence[str] | None, conventions: Conventions) -> bool:
    if may_contact is None:
        return True
    if contact == UNNAMED:
        return bool(may_contact)
    return any(_fits(contact, folded(entry), conventions) for entry in may_contact)


def _fits(contact: str, entry: str, conventions: Conventions) -> bool:
    if entry in ("*", folded(contact)):
        return True
    # The address alone is compared, so that the name shown beside it cannot let it through.
    if address := read_email(contact):
        at_domain = f"*@{entry.removeprefix('@')}"
        return _like(address, at_domain if _DOMAIN.fullmatch(entry) else read_email(entry) or entry)
    if number := _line(contact, conventions):
        if "*" not in entry:
            return number == _line(entry, conventions)
        if _PHONE_PATTERN.fullmatch(entry):
            digits = re.sub(r"[^0-9+*]", "", entry.replace("(0)", ""))
            return any(_like(each, digits) for each in _ways_to_dial(number, conventions))
    return "@" not in entry[1:] and _like(contact, entry)


def _like(text: str, pattern: str) -> bool:
    return Pattern([(pattern, False)]).fits(folded(text))


def _line(text: str, conventions: Conventions) -> str | None:
    """A phone number in its international form, without any extension."""
    number = tidy_phone(text, conventions)
    return number and number.partition(" ")[0]


def _ways_to_dial(number: str, conventions: Conventions) -> list[str]:
    import phonenumbers

    country = country_of(conventions.locale)
    home = f"+{phonenumbers.country_code_for_region(country)}"
    ways = [number, number.replace("+", "00")]
    if number.startswith(home):
        national = number.removeprefix(home)
        ways += [national, f"{phonenumbers.ndd_prefix_for_region(country, True) or ''}{national}"]
    return ways
