"""A folder on this computer, read as a list of its files."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import ClassVar
from unicodedata import normalize

from checks.readings import CannotCheck, Reading, Request, Row
from checks.settings import LocalPath
from checks.sources.disk import cannot_open, is_clutter, modified_at
from checks.sources.source import Source
from checks.sources.tables.refusals import MOST_ROWS
from checks.words import listed, quoted

COLUMNS = ("name", "folder", "size", "modified")


class Folder(Source):
    """A folder on this computer, with a row for each file in it."""

    read_whole: ClassVar[bool] = True

    path: LocalPath
    """Where the folder is."""
    subfolders: bool = False
    """Also list the files in the folders inside it."""

    @property
    def own_time_column(self) -> str:
        return "modified"

    def fetch(self, request: Request) -> Reading:
        rows: list[Row] = []
        closed: list[str] = []
        try:
            rows.extend(islice(self._files(closed), MOST_ROWS + 1))
        except OSError as error:
            raise cannot_open(self.path, error) from None
        if len(rows) > MOST_ROWS:
            raise CannotCheck(
                f"{self.path} holds more than {MOST_ROWS:,} files. Set `path` to a smaller folder."
            )
        incomplete = (
            f"We could not open {listed(map(quoted, closed), most=3)} in {self.path}. "
            "Check that the user who runs recordcheck may read there."
        )
        return Reading(
            self.name,
            COLUMNS,
            rows,
            request.now,
            self.conventions,
            incomplete=incomplete if closed else None,
            place=f"the folder {_readable(self.path.resolve().name)}",
        )

    def _files(self, closed: list[str]) -> Iterator[Row]:
        """A row for each file. What cannot be opened is added to `closed`."""
        waiting = [(entry, PurePosixPath()) for entry in _entries(self.path)]
        seen = {self.path.resolve()}
        while waiting:
            entry, inside = waiting.pop()
            relative = inside / _readable(entry.name)
            try:
                if entry.is_file():
                    yield _row(relative, entry.stat())
                # A link may lead back to a folder that holds it.
                elif (
                    self.subfolders
                    and entry.is_dir()
                    and (real := Path(entry).resolve()) not in seen
                ):
                    seen.add(real)
                    waiting += [(inner, relative) for inner in _entries(Path(entry))]
            except FileNotFoundError:
                continue  # Moved away since the folder was listed.
            except OSError:
                closed.append(str(relative))


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        kept = [entry for entry in entries if not is_clutter(entry.name)]
    return sorted(kept, key=lambda entry: entry.name, reverse=True)


def _readable(name: str) -> str:
    """A name as it is typed: macOS stores accents apart, and an old name may not be UTF-8."""
    return normalize("NFC", os.fsencode(name).decode(errors="replace"))


def _row(relative: PurePosixPath, status: os.stat_result) -> Row:
    folder = "/".join(relative.parts[:-1])
    modified = modified_at(status).isoformat(timespec="seconds")
    cells = (relative.name, folder, str(status.st_size), modified)
    return Row(dict(zip(COLUMNS, cells, strict=True)), id=str(relative))
