"""Adding to the owner's files, each in one step, with every byte that was there kept."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

from monitor.settings.decoding import decoded
from monitor.settings.variables import IN_CURLY_QUOTES

PRIVATE = 0o600
_USUAL = 0o666


def extended(path: Path, addition: str) -> bytes:
    """The file with more lines at its end, in its own line endings."""
    data = path.read_bytes() if path.exists() else b""
    text = decoded(data)
    if not text.strip():
        return addition.encode()
    line_end = "\r\n" if b"\r\n" in data.replace(b"\0", b"") else "\n"
    addition = ("" if text.endswith("\n") else "\n") + addition
    if b"\0" in data or data.decode(errors="ignore").encode() != data:
        # An older encoding may lack the letters that we add, so it becomes UTF-8.
        data = text.replace("\n", line_end).encode()
    return data.removesuffix(b"\x1a") + addition.replace("\n", line_end).encode()


def env_line(name: str, value: str) -> str:
    # One pair of curly quotes is taken off when the file is read.
    value = f"“{value}”" if IN_CURLY_QUOTES.fullmatch(value) else value
    for plain, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("\r", "\\r")):
        value = value.replace(plain, escaped)
    return f'{name}="{value}"\n'


@contextmanager
def written_beside(path: Path, data: bytes, mode: int = PRIVATE) -> Iterator[Path]:
    """A hidden file in the same folder, which is gone afterwards."""
    scratch = path.with_name(f".recordcheck-{token_hex(4)}.tmp")
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield scratch
    finally:
        scratch.unlink(missing_ok=True)


def replace_file(path: Path, data: bytes, mode: int | None = None) -> None:
    """With no mode it keeps the one that it has. A link stays a link."""
    target = path.resolve()
    if mode is None and target.exists():
        mode = target.stat().st_mode & 0o777
    with written_beside(target, data, _USUAL if mode is None else mode) as scratch:
        if mode is not None:
            scratch.chmod(mode)
        scratch.replace(target)
