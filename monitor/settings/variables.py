"""Filling in ${NAME}, from the environment and then from a .env file."""

import os
import re
from functools import cached_property
from io import StringIO
from pathlib import Path
from typing import Any

from checks.words import nearest
from monitor.settings.decoding import NotText, decoded
from monitor.settings.document import Document, entries_of
from monitor.settings.problems import Place
from monitor.settings.syntax import Unreadable

_VARIABLE = re.compile(r"\$(\$?)\{ *([A-Za-z_][\w.-]*) *\}")
IN_CURLY_QUOTES = re.compile(r"[“”„‘](.*)[“”’]")


class Variables:
    def __init__(self, folder: Path) -> None:
        self._file = folder / ".env"
        self._file_trouble = ""
        self.used: dict[str, str] = {}

    def fill(self, document: Document, place: Place = ()) -> None:
        holder = document.at(place)
        for key, value in entries_of(holder):
            if isinstance(value, str):
                holder[key] = self._filled(value, document, (*place, key))
            elif isinstance(value, dict | list):
                self.fill(document, (*place, key))

    @property
    def from_shell(self) -> list[str]:
        """The names used whose values .env alone would not give."""
        return [name for name, value in self.used.items() if self._from_file.get(name) != value]

    def _filled(self, text: str, document: Document, place: Place) -> Any:
        names = [name for escaped, name in _VARIABLE.findall(text) if not escaped]
        unset = [name for name in names if not self._look_up(name)]
        for name in unset:
            document.complain(place, self._unset(name))
        if unset:
            return Unreadable()
        return _VARIABLE.sub(lambda found: found[0][1:] if found[1] else self.used[found[2]], text)

    def _look_up(self, name: str) -> str | None:
        if value := os.environ.get(name) or self._from_file.get(name):
            self.used[name] = value
        return value

    @cached_property
    def _from_file(self) -> dict[str, str]:
        try:
            entries = env_entries(self._file)
        except FileNotFoundError:
            if self._file.with_name(".env.txt").exists():
                self._file_trouble = 'The file ".env.txt" there must be named just ".env".'
            return {}
        except (OSError, NotText):
            self._file_trouble = "That file is there, but cannot be read as plain text."
            return {}
        return {name: _unquoted(value or "") for name, value in entries.items()}

    def _unset(self, name: str) -> str:
        if name in self._from_file or name in os.environ:
            return f"${{{name}}} is empty. Give it a value in {self._file} or the environment."
        hint = self._file_trouble
        if meant := nearest(name, filter(self._from_file.get, self._from_file), cutoff=0.85):
            hint = f"Did you mean ${{{meant}}}?"
        return f"${{{name}}} is not set. Add a line {name}=… to {self._file}. {hint}".strip()


def env_entries(file: Path) -> dict[str, str | None]:
    from dotenv import dotenv_values

    return dotenv_values(stream=StringIO(decoded(file.read_bytes())), interpolate=False)


def _unquoted(value: str) -> str:
    return found[1] if (found := IN_CURLY_QUOTES.fullmatch(value)) else value
