"""Which items belong to a draw, and which of them get checked."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from random import Random

from checks.spot_checks.items import Item, Items
from checks.spot_checks.settings import Sample


@dataclass(frozen=True, slots=True)
class Pool:
    items: Sequence[Item]
    seen: Sequence[int]
    """Every identity that no later pool may hold: also the too old, and the replaced."""


def pool_of(items: Items, seen: Container[int], not_before: datetime | None) -> Pool:
    pool, newly_seen = [], []
    for item in items.all:
        # An item outside `where` is not marked as seen, since it may yet come inside it.
        if item.identity in seen or item.in_scope is False:
            continue
        newly_seen.append(item.identity)
        too_old = not_before and item.written and item.written.end < not_before
        if not too_old and items.standing_for(item) is item:
            pool.append(item)
    return Pool(pool, newly_seen)


def draw_from(pool: Sequence[Item], sample: Sample, seed: int) -> list[Item]:
    """Uniform, and the same for the same seed in whatever order the rows come."""
    if sample == "all" or sample >= len(pool):
        return list(pool)
    in_order = sorted(pool, key=attrgetter("identity"))
    chosen = {item.identity for item in Random(seed).sample(in_order, sample)}
    return [item for item in pool if item.identity in chosen]
