"""What HubSpot, Stripe and Airtable share: a token, kinds of object, and a pace to keep."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from time import monotonic, sleep

from pydantic import SecretStr, field_validator

from checks.conventions import Conventions
from checks.readings import Request
from checks.rules import columns_of
from checks.sources.source import Source
from checks.words import listed, quoted, suggestion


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
    cure = suggestion(name, kinds) or f"Choose {listed(kinds, 'or')}."
    raise ValueError(f"{quoted(str(written))} is not something that can be read here. {cure}")


class Pace:
    """Keeps requests within a service's rate, which the owner's automations share."""

    def __init__(self, requests: int, seconds: float) -> None:
        self._seconds = seconds
        self._sent: deque[float] = deque(maxlen=requests)

    def wait(self) -> None:
        if len(self._sent) == self._sent.maxlen:
            sleep(max(0.0, self._sent[0] + self._seconds - monotonic()))
        self._sent.append(monotonic())
