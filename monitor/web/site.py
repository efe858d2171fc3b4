"""What every route may reach of the running daemon."""

from collections.abc import Callable
from dataclasses import dataclass

from monitor.clock import Clock
from monitor.settings import Settings
from monitor.store import Store


@dataclass(frozen=True, slots=True)
class Site:
    store: Store
    settings: Callable[[], Settings]
    """Asked for each time, since checks.toml may have been edited."""
    fault: Callable[[], str | None]
    wake: Callable[[], None]
    """Tells the daemon that something was stored which it should act on."""
    clock: Clock
