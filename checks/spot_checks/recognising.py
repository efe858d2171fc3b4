"""Knows a drawn item again by its values, where its key and time are not enough."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from checks.spot_checks.items import Item, name_of


class Drawn(NamedTuple):
    """What was kept of an item from an earlier draw."""

    id: int
    identity: int
    at: datetime | None
    cells: str
    verdict: str


def with_shared_keys(items: Sequence[Item]) -> list[Item]:
    times = Counter(item.key.lstrip("0") for item in items)
    return [item for item in items if item.key and times[item.key.lstrip("0")] > 1]


def tell_apart(items: Sequence[Item], drawn: Mapping[int, Drawn]) -> None:
    """Rows with one key and time are numbered by place, which sorting changes. Undo that."""
    alike: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        alike[name_of(item.row, item.key, item.written)].append(item)
    for group in (each for each in alike.values() if len(each) > 1):
        free = {item.identity: item.at for item in group}
        known = _found_again((drawn[each] for each in free if each in drawn), group)
        settled = {id(item): (was.identity, free.pop(was.identity)) for was, item in known}
        the_rest = iter(free.items())
        for item in group:
            item.identity, at = settled.get(id(item)) or next(the_rest)
            item.at = item.at if item.written else at
    for item in items:
        if item.identity in drawn:
            item.last_verdict = drawn[item.identity].verdict


def renumbered(items: Sequence[Item], drawn: Sequence[Drawn]) -> list[tuple[Drawn, Item]]:
    """The drawn items to which a change of settings has given other identities."""
    listed, taken = {item.identity for item in items}, {was.identity for was in drawn}
    lost = (was for was in drawn if was.identity not in listed)
    return _found_again(lost, [item for item in items if item.identity not in taken])


def _found_again(drawn: Iterable[Drawn], items: Sequence[Item]) -> list[tuple[Drawn, Item]]:
    indexes: dict[tuple[str, ...], dict[tuple[str | None, ...], list[Item]]] = {}
    found = []
    for was in (each for each in drawn if each.cells):
        cells = json.loads(was.cells)
        if (columns := tuple(cells)) not in indexes:
            indexes[columns] = defaultdict(list)
            for item in reversed(items):
                indexes[columns][tuple(map(item.row.cells.get, columns))].append(item)
        if equal := indexes[columns].get(tuple(cells.values())):
            places = range(len(equal) - 1, -1, -1)
            place = next((n for n in places if was.at and equal[n].at == was.at), -1)
            found.append((was, equal.pop(place)))
    return found
