"""Finding and reading files that other programs may be writing at this very moment."""

import glob
import os
import stat
import time
from datetime import UTC, datetime
from pathlib import Path

from checks.readings import CannotCheck
from checks.sources.tables.refusals import MOST_BYTES, HalfWritten, too_large
from checks.words import suggestion

_UNFINISHED = (".crdownload", ".download", ".part", ".partial", ".filepart", ".tmp", ".swp", "~")
_HOUSEKEEPING = ("thumbs.db", "desktop.ini", "icon\r")
_SETTLING = 0.1
"""Seconds that a file must have been left alone before its end is taken for the real one."""


def is_clutter(name: str) -> bool:
    """Whether it is a hidden file, an Office lock file or a download still under way."""
    name = name.lower()
    return name.startswith((".", "~$")) or name.endswith(_UNFINISHED) or name in _HOUSEKEEPING


def modified_at(status: os.stat_result) -> datetime:
    return datetime.fromtimestamp(max(status.st_mtime, 0), UTC)


def newest(pattern: Path) -> Path:
    """The file itself, or the newest of those that a path with * stands for."""
    if "*" not in str(pattern) or pattern.exists():
        return pattern
    # A folder that exists is meant as it is spelled, whatever its name holds.
    folder = next(parent for parent in pattern.parents if parent.is_dir())
    rest = "*".join(map(glob.escape, str(pattern.relative_to(folder)).split("*")))
    any_case = "".join(
        f"[{c.lower()}{c.upper()}]" if c.isascii() and c.isalpha() else c for c in rest
    )
    found = [
        (path.stat().st_mtime_ns, path)
        for name in glob.glob(any_case, root_dir=folder, recursive=True)  # noqa: PTH207
        if not is_clutter((path := folder / name).name) and path.is_file()
    ]
    if not found:
        raise CannotCheck(f"No file matches {pattern}. Save an export there, or correct `path`.")
    return max(found)[1]


def read_settled(path: Path) -> tuple[bytes, datetime]:
    """A file's bytes and when it was last written, provided that it held still meanwhile."""
    before = path.stat()
    if stat.S_ISDIR(before.st_mode):
        raise CannotCheck(
            f'{path} is a folder. End `path` with "/*.csv" to read the newest file in it, '
            'or use type = "folder" for a list of its files.'
        )
    if not stat.S_ISREG(before.st_mode):
        raise CannotCheck(f"{path} is not an ordinary file. Correct `path`.")
    if before.st_size > MOST_BYTES:
        raise too_large(path.name, MOST_BYTES, "bytes")
    data = path.read_bytes()
    if 0 <= (age := time.time() - before.st_mtime) < _SETTLING:
        time.sleep(_SETTLING - age)
    after = path.stat()
    if (before.st_mtime_ns, before.st_size) != (after.st_mtime_ns, after.st_size):
        raise HalfWritten(path.name, "it changed while we read it")
    return data, modified_at(after)


def cannot_open(path: Path, error: OSError) -> CannotCheck:
    if isinstance(error, PermissionError):
        return CannotCheck(
            f"We are not allowed to open {path}. Close any program that has it locked, "
            "and check that the user who runs recordcheck may read it."
        )
    if not isinstance(error, FileNotFoundError):
        return CannotCheck(f"{path} cannot be opened: {error.strerror}. Check `path`.")
    beside = glob.glob("*", root_dir=path.parent)  # noqa: PTH207
    usual = "Check `path`, and that its drive is connected."
    cure = suggestion(path.name, beside, cutoff=0.8) or usual
    return CannotCheck(f"{path} was not found. {cure}")
