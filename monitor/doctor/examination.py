"""One round of `doctor`."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from monitor.doctor.addresses import Address, addresses_of, reachability
from monitor.doctor.allowances import Allowance, allowances_of, tight_allowances
from monitor.doctor.blind_spots import blind_spots, secret_keeping
from monitor.doctor.channels import reach_channel
from monitor.doctor.results import Advice, Contact
from monitor.doctor.sources import Visit, note_backwards_pairs
from monitor.heartbeats.ping_addresses import PingAddresses
from monitor.settings import Settings
from monitor.store import Store
from monitor.store.absences import is_watching

MOST_AT_ONCE = 32
NOT_RUNNING = Advice(
    "not_running",
    "recordcheck is not running, so it takes no pings and checks nothing unless a scheduler "
    "starts `recordcheck check --due`. To keep it running: recordcheck service install",
)


@dataclass(frozen=True, slots=True)
class Examination:
    sources: Sequence[Contact]
    channels: Sequence[Contact]
    allowances: Sequence[Allowance]
    addresses: Sequence[Address]
    """These hold the ping key."""
    watching: bool
    advice: Sequence[Advice]

    @property
    def failing(self) -> list[Contact]:
        return [each for each in (*self.sources, *self.channels) if each.problems]


def examine(
    settings: Settings, config: Path, store: Store, now: datetime, *, send: bool = False
) -> Examination:
    addresses = addresses_of(settings, PingAddresses(settings, store))
    with store.reading() as session:
        watching = is_watching(session, now)
    visits = {name: Visit(settings, name, now) for name in settings.sources}
    with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
        channels = [pool.submit(reach_channel, settings, n, now, send) for n in settings.notify]
        from_outside = pool.submit(reachability, settings, addresses, watching)
        sources = list(pool.map(Visit.make, visits.values()))
    note_backwards_pairs(settings, visits)
    allowances = allowances_of(settings, now)
    advice = [
        *([] if watching else [NOT_RUNNING]),
        *from_outside.result(),
        *tight_allowances(allowances),
        *secret_keeping(config),
        *blind_spots(settings),
    ]
    return Examination(
        sources, [each.result() for each in channels], allowances, addresses, watching, advice
    )
