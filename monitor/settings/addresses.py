"""The addresses under [server]."""

import re
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, PlainSerializer, PlainValidator

from checks.words import quoted

_THIS_MACHINE = "127.0.0.1"
_EVERY_NETWORK = "0.0.0.0"
_LISTEN = re.compile(r"(?:http://)?(?:(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]*)):)?([0-9]{1,5})/?", re.I)
_WEB = re.compile(r"https?://[^\s/?#]+[^\s?#]*", re.I)


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _listen_address(value: object) -> Address:
    text = str(value).strip()
    found = _LISTEN.fullmatch(text)
    if not found or int(found[3]) > 65_535:
        raise ValueError(
            f'{quoted(text)} is not an address with a port. Write "{_THIS_MACHINE}:8787" for '
            f'this machine only, or "{_EVERY_NETWORK}:8787" to take pings from others too.'
        )
    # With no host named, take the careful reading: nothing is opened to the network unasked.
    return Address(found[1] or found[2] or _THIS_MACHINE, int(found[3]))


def _web_address(text: str) -> str:
    if not _WEB.fullmatch(text.strip()):
        raise ValueError(
            f'{quoted(text)} is not a web address. Write it like this: "https://checks.example.com".'
        )
    return text.strip().rstrip("/")


ListenAddress = Annotated[
    Address, PlainValidator(_listen_address, json_schema_input_type=str | int), PlainSerializer(str)
]
WebAddress = Annotated[str, AfterValidator(_web_address)]
