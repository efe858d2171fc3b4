"""The settings of `recordcheck drill`."""

import os
import shlex
from datetime import timedelta
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from checks.settings import Duration, Names, Section
from monitor.settings.addresses import Address, ListenAddress
from notifiers.network import is_loopback

ANY_FREE_PORT = Address("127.0.0.1", 0)
_SHELL_WORDS = {"|", "||", "&", "&&", ";", "<", ">", ">>", "2>&1"}


def _upstream(text: str) -> str:
    from checks.sources.api import web_address

    address = web_address(text.strip())
    if address is None or address.userinfo or address.query or address.fragment:
        raise ValueError(
            'Write the sandbox\'s address from "https://" on, with no password and no "?": '
            '"https://sandbox.example.com/api".'
        )
    return str(address).rstrip("/")


def _on_this_machine(address: Address) -> Address:
    if not is_loopback(address.host):
        raise ValueError(
            "The drill listens on loopback only, or others could reach your sandbox through it. "
            f'Write "127.0.0.1:{address.port}", or leave it out.'
        )
    return address


def _words(command: Any) -> Any:
    if isinstance(command, str):
        try:
            # On Windows a backslash is part of a path.
            words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        except ValueError:
            raise ValueError("A quotation mark in this command is never closed.") from None
        if _SHELL_WORDS.intersection(words):
            raise ValueError(
                "The command is run without a shell, so it cannot hold |, && or >. "
                "Put it in a script, and name the script here."
            )
        command = words
    if isinstance(command, list):
        command = [str(word) if isinstance(word, int | float) else word for word in command]
        if not command or not command[0] or any("\0" in str(word) for word in command):
            raise ValueError('Name a program to run, such as "python agent.py".')
    return command


def _paths(patterns: list[str]) -> list[str]:
    paths = [urlsplit(each.strip().removeprefix("POST ").strip()).path for each in patterns]
    return [path if path.startswith(("/", "*")) else f"/{path}" for path in paths]


def _not_zero(length: timedelta) -> timedelta:
    if not length:
        raise ValueError('This leaves no time at all. Write a longer time, such as "30s".')
    return length


Command = Annotated[list[str], BeforeValidator(_words, json_schema_input_type=str | list[str])]


class Drill(Section):
    upstream: Annotated[str, AfterValidator(_upstream)]
    """The address of your sandbox. The drill really writes there, so never name a live system."""
    command: Command
    """What runs the automation once. It starts in the folder of checks.toml."""
    listen: Annotated[ListenAddress, AfterValidator(_on_this_machine)] = ANY_FREE_PORT
    """Where the proxy listens, on this machine only. Left out: any free port."""
    timeout: Annotated[Duration, AfterValidator(_not_zero)] = timedelta(minutes=2)
    """How long one run may take before it is stopped."""
    env: dict[str, SecretStr] = Field(default_factory=dict)
    """More environment variables for the command, such as the sandbox's key."""
    reset: Command | None = None
    """A command that puts the sandbox back as it was, before each run."""
    record: str | dict[str, str] = Field(default_factory=dict)
    """The source that reads the sandbox, if the spot check's own record is the live one."""
    reads: Annotated[Names, AfterValidator(_paths)] = Field(default_factory=list)
    """Paths where a POST only reads or signs in, such as "/search" or "/oauth/*"."""
    strike: Literal["first", "every"] = "first"
    """Whether a fault strikes only the first write of a run, or every write."""
    stall: Duration = timedelta(seconds=5)
    """How long the time-out fault keeps the automation waiting for an answer."""
    wait: Duration | None = None
    """How long a write may take to show in the record. Left out: a minute at most."""
