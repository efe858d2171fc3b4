"""Following a service's list from page to page, and gathering its records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from checks.readings import CannotCheck
from checks.sources.replies import Identified
from checks.words import count_of

MOST_PAGES = 20_000

T = TypeVar("T")
RecordT = TypeVar("RecordT", bound=Identified)


def every_page(
    service: str, read_page: Callable[[str | None], tuple[Sequence[T], str | None]]
) -> Iterator[T]:
    """`read_page` takes a cursor, and gives that page's records and the next page's cursor."""
    cursor: str | None = None
    followed: set[str] = set()
    while True:
        records, cursor = read_page(cursor)
        yield from records
        if not cursor:
            return
        if cursor in followed or len(followed) >= MOST_PAGES:
            raise CannotCheck(f"{service} sent a list whose pages never end. This usually passes.")
        followed.add(cursor)


@dataclass
class Haul(Generic[RecordT]):
    """The records gathered so far, once each, and why some may be lacking."""

    records: dict[str, RecordT] = field(default_factory=dict)
    incomplete: str | None = None

    def add(self, records: Iterable[RecordT]) -> None:
        self.records.update((record.id, record) for record in records)

    def add_list(self, records: Iterable[RecordT], most: int, cure: str = "") -> None:
        for count, record in enumerate(records):
            if count == most:
                self.incomplete = (
                    f"Reading stopped after {count_of(most, 'record')}. {cure}".strip()
                )
                return
            self.records[record.id] = record
