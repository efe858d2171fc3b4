"""What will be added to checks.toml and .env. Neither is touched until it is saved."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import deepcopy
from itertools import chain, count
from pathlib import Path

from checks.spot_checks.settings import CLAIMS
from checks.values.spelling import unaccented
from monitor.cli.options import settings_in
from monitor.errors import Refusal
from monitor.secrets import remember_secrets
from monitor.settings import Settings, SettingsError, load_settings
from monitor.settings.decoding import NotText
from monitor.settings.document import Table
from monitor.settings.load import read_document
from monitor.settings.variables import env_entries
from monitor.setup.layout import Heading, laid_out
from monitor.setup.saving import PRIVATE, env_line, extended, replace_file, written_beside

_LONGEST_NAME = 40


class Draft:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = path.absolute().parent
        self.sections: dict[Heading, Table] = {}
        self.secrets: dict[str, str] = {}
        self._env_file = self.folder / ".env"
        self.is_new = not path.exists() or (path.is_file() and not path.read_bytes().strip())
        self.before: Table = {} if self.is_new else _sound_tables(path)
        self._saved_secrets = _entries_of(self._env_file)

    def settings(self) -> Settings:
        """The file as it would be, read the way that every command reads it."""
        with written_beside(self.path, self._contents()) as scratch, _in_environment(self.secrets):
            try:
                return load_settings(scratch)
            except SettingsError as error:
                raise Refusal(" ".join(each.message for each in error.problems)) from None

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Whatever is added inside is taken back if that goes wrong."""
        sections, secrets = deepcopy(self.sections), dict(self.secrets)
        try:
            yield
        except Exception:
            self.sections, self.secrets = sections, secrets
            raise

    def free_name(self, group: str, words: str) -> str:
        """A name for a new source, channel or automation, made of these words."""
        taken = {heading[1] for heading in self.sections if heading[:1] == (group,)}
        plain = "-".join(re.findall(r"[^\W_]+", unaccented(words.lower())))
        if len(plain) > _LONGEST_NAME:
            plain = plain[: _LONGEST_NAME + 1].rsplit("-", 1)[0]
        wish = plain or group.removesuffix("s")
        return _first_free(wish, "-", {*taken, *self.before.get(group, ()), CLAIMS})

    def known_secret(self, variable: str) -> str | None:
        return (
            self.secrets.get(variable)
            or os.environ.get(variable)
            or self._saved_secrets.get(variable)
        )

    def keep_secret(self, variable: str, value: str) -> str:
        """Give what stands for it in checks.toml. An entry that is there is never changed."""
        remember_secrets([value])
        if self.known_secret(variable) != value:
            taken = {*self.secrets, *self._saved_secrets, *os.environ}
            variable = _first_free(variable, "_", taken)
        # One that is only in this window's environment would be lost to the service.
        if variable not in self._saved_secrets:
            self.secrets[variable] = value
        return f"${{{variable}}}"

    def save(self) -> None:
        self.settings()
        # Secrets first: one too many does no harm, but a file that lacks one cannot be read.
        if self.secrets:
            lines = "".join(env_line(*each) for each in self.secrets.items())
            replace_file(self._env_file, extended(self._env_file, lines), PRIVATE)
        replace_file(self.path, self._contents())

    def _contents(self) -> bytes:
        return extended(self.path, ("" if self.is_new else "\n") + laid_out(self.sections))


def _sound_tables(path: Path) -> Table:
    try:
        settings_in(path)
    except Refusal as refusal:
        raise Refusal(f"{refusal}\nIt was left as it is. Mend that, then run init again.") from None
    return read_document(path).data


def _entries_of(env_file: Path) -> dict[str, str | None]:
    try:
        return env_entries(env_file) if env_file.is_file() else {}
    except NotText:
        raise Refusal(f"{env_file} is not plain text. Save it as plain text (UTF-8).") from None


def _first_free(wish: str, joiner: str, taken: Collection[str]) -> str:
    names = chain([wish], (f"{wish}{joiner}{number}" for number in count(2)))
    return next(name for name in names if name not in taken)


@contextmanager
def _in_environment(variables: dict[str, str]) -> Iterator[None]:
    added = {name: value for name, value in variables.items() if name not in os.environ}
    try:
        os.environ.update(added)
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
