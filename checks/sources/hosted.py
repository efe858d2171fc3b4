"""What HubSpot, Stripe and Airtable share: a token, replies of a known shape, and pages."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from time import monotonic, sleep
from typing import Any, Generic, TypeVar

import httpx
from pydantic import SecretStr, field_validator

from checks.conventions import Conventions
from checks.readings import CannotCheck, Request
from checks.rules import columns_of
from checks.sources.api import Api
from checks.sources.replies import Reply, understood
from checks.sources.source import Source
from checks.words import count_of, listed, nearest, quoted

MOST_PAGES = 20_000


class Hosted(Source):
    token: SecretStr
    """The key that lets us read. Keep it in .env, and write "${NAME}" here."""

    @field_validator("token")
    @classmethod
    def _bare_token(cls, token: SecretStr) -> SecretStr:
        bare = token.get_secret_value().strip().removeprefix("Bearer ").strip()
        if not bare:
            raise ValueError("The token is empty. Paste in the key that the service gave you.")
        return SecretStr(bare)

    @property
    def authorization(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token.get_secret_value()}"}

    @property
    def conventions(self) -> Conventions:
        return replace(super().conventions, plain_numbers=True)

    def columns_needed(self, request: Request) -> list[str]:
        """Every column that will be read, as the owner spelled it."""
        time_column = self.time_column or self.own_time_column
        needed = [
            *request.columns,
            *(column for key in request.keys or () for column in key),
            *columns_of(self.where),
            *filter(None, [time_column]),
        ]
        return list(dict.fromkeys(needed))


def kind_of_object(written: object, kinds: Sequence[str]) -> str:
    """Take "Payment intent" for "payment_intents"."""
    name = "_".join(str(written).lower().replace("-", " ").split())
    for spelling in (name, f"{name}s", f"{name.removesuffix('y')}ies"):
        if spelling in kinds:
            return spelling
    close = nearest(name, kinds)
    cure = f'Did you mean "{close}"?' if close else f"Choose {listed(kinds, 'or')}."
    raise ValueError(f"{quoted(str(written))} is not something that can be read here. {cure}")


class Identified(Reply):
    id: str


ReplyT = TypeVar("ReplyT", bound=Reply)
RecordT = TypeVar("RecordT", bound=Identified)


def shaped(shape: type[ReplyT], api: Api, response: httpx.Response) -> ReplyT:
    """A reply of any other shape must not pass for an empty list."""
    return understood(shape, api.parse(response), api.service)


def error_in(response: httpx.Response) -> dict[str, Any]:
    """The object in a refusal, or an empty one when a gateway answered instead."""
    try:
        body = response.json()
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def every_page(
    service: str, read_page: Callable[[str | None], tuple[Sequence[RecordT], str | None]]
) -> Iterator[RecordT]:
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


class Pace:
    """Keeps requests within a service's rate, which the owner's automations share."""

    def __init__(self, requests: int, seconds: float) -> None:
        self._seconds = seconds
        self._sent: deque[float] = deque(maxlen=requests)

    def wait(self) -> None:
        if len(self._sent) == self._sent.maxlen:
            sleep(max(0.0, self._sent[0] + self._seconds - monotonic()))
        self._sent.append(monotonic())
