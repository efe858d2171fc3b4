"""The time zone and the locale at the top of a new file."""

import re
from contextlib import suppress
from typing import Any
from zoneinfo import available_timezones

from pydantic import TypeAdapter, ValidationError
from tzlocal import get_localzone_name

from checks.proposals import locale_of_zone
from checks.settings import LocaleName, Zone
from monitor.cli.terminal import tell
from monitor.settings.zones import zone_warning
from monitor.setup.asking import Owner, unquoted
from monitor.setup.draft import Draft

# These are zones too, but they never change their clocks, and Etc/GMT+1 is an hour behind GMT.
_MISLEADING = re.compile(r"est|mst|(?:gmt|utc)[+-][1-9].*")


def settle_the_clock(
    owner: Owner, draft: Draft, zone: str | None, locale: str | None
) -> str | None:
    """Take what the command line gave, ask for what is lacking, and give back the locale tidied."""
    if locale:
        locale = owner.answer("Which locale, such as en_GB?", _locale, given=locale)
    if draft.is_new:
        zone = owner.answer(
            "Which time zone do you work in?",
            _zone,
            hint="The largest city on the same clock, such as New York, Los Angeles or London.",
            default=_own_zone(),
            given=zone,
        )
        tell(f"Schedules will follow the clock of {zone}.", colour="green")
        if warning := zone_warning(zone):
            tell(warning, colour="yellow")
        draft.sections[()] = {"timezone": zone, "locale": locale or locale_of_zone(zone)}
    elif zone not in (None, kept := draft.settings().timezone.key):
        tell(f"{draft.path} keeps its own time zone, {kept}.", colour="yellow")
    return locale


def _own_zone() -> str | None:
    with suppress(LookupError, ValueError, OSError):
        return get_localzone_name()
    return None


def _zone(text: str) -> str:
    """A city alone will do, in small letters or capitals."""
    wanted = unquoted(text).replace(" ", "_").lower()
    if _MISLEADING.fullmatch(wanted):
        raise ValueError("That name misses summer time. Name a city, such as New York or Paris.")
    zones = {zone.lower(): zone for zone in sorted(available_timezones())}
    by_city = (zone for name, zone in zones.items() if name.endswith(f"/{wanted}"))
    found = zones.get(wanted) or zones.get(f"us/{wanted}") or next(by_city, None)
    return found or _validated(Zone, text)


def _locale(text: str) -> str:
    return _validated(LocaleName, text)


def _validated(setting: Any, text: str) -> str:
    try:
        return str(TypeAdapter(setting).validate_python(unquoted(text)))
    except ValidationError as error:
        raise ValueError(error.errors()[0]["ctx"]["error"]) from None
