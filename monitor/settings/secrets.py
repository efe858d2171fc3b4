"""Which of the settings must never be shown."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from pydantic import BaseModel, SecretStr

from monitor.settings.model import Settings

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASS|PWD|WEBHOOK|CREDENTIAL|(?<![A-Z])(?:(?:API)?KEY|AUTH|PAT|DSN)(?![A-Z])",
    re.I,
)
_NAMES_A_FILE = re.compile(r"(?:FILE|PATH|DIR|FOLDER)$", re.I)
_URL_PASSWORD = re.compile(r"://[^\s:/]*:([^\s/]+)@")
_CREDENTIAL = re.compile(r"(?:Bearer|Basic|Token) +(\S+)", re.I)


def secrets_of(settings: Settings) -> set[str]:
    """Every secret, for scrubbing logs and messages."""
    return secrets_in(settings) | settings.secrets_filled_in


def secrets_in(value: object) -> set[str]:
    """Each SecretStr at any depth, and each password inside an address."""
    return set(filter(str.strip, _secrets_in(value)))


def secret_variables(variables: Mapping[str, str]) -> set[str]:
    return {
        value
        for name, value in variables.items()
        if _SECRET_NAME.search(name) and not _NAMES_A_FILE.search(name)
    }


def _secrets_in(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        text = value.get_secret_value()
        yield from (text, text.strip(), *_CREDENTIAL.findall(text), *_secrets_in(text))
    elif isinstance(value, str):
        for password in _URL_PASSWORD.findall(value):
            yield from (password, unquote(password))
    elif isinstance(value, BaseModel):
        yield from _secrets_in(dict(value))
    elif isinstance(value, Mapping):
        yield from _secrets_in(list(value.values()))
    elif isinstance(value, list | tuple | set | frozenset):
        for each in value:
            yield from _secrets_in(each)
