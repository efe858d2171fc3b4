"""The little of IMAP that reading needs. imaplib returns most refusals instead of raising them."""

import imaplib
import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from checks.readings import CannotCheck
from checks.sources.lookups import in_batches
from checks.words import listed, quoted, suggestion

BATCH = 100

_SENT = ("sent", "sent mail", "sent items", "sent messages")
_LISTED = re.compile(r'\((?P<flags>[^)]*)\) +(?:"(?:\\.|[^"])*"|NIL) +(?P<name>.*)', re.IGNORECASE)
_BUSY = re.compile(r"UNAVAILABLE|LIMIT|THROTTLED|INUSE|too many", re.IGNORECASE)
_TRY_LATER = (
    "The mail server is too busy, or limits how often it may be asked. This usually passes."
)


@dataclass(frozen=True, slots=True)
class Mail:
    id: str
    received: datetime | None
    content: bytes


def sign_in(imap: imaplib.IMAP4, username: str, password: str) -> None:
    try:
        if re.fullmatch(r"[\w.@+-]+", username, re.ASCII) and re.fullmatch(r"[ -~]*", password):
            imap.login(username, password)
        else:
            # LOGIN carries only ASCII, and imaplib does not quote the name.
            imap.authenticate("PLAIN", lambda _: f"\0{username}\0{password}".encode())
    except imaplib.IMAP4.abort:
        raise
    except imaplib.IMAP4.error as refusal:
        raise CannotCheck(
            _TRY_LATER
            if _BUSY.search(str(refusal))
            else f"The mail server did not accept the password for {quoted(username)}. Most "
            "providers want an app password, and cancel it when the account's password changes."
        ) from None


class Folder:
    """A folder, opened so that nothing in it can change."""

    def __init__(self, imap: imaplib.IMAP4, wanted: str) -> None:
        self._imap = imap
        name = self._find(wanted.strip()).replace("\\", "\\\\").replace('"', '\\"')
        _accepted(imap.select(f'"{name}"', readonly=True))
        self._validity = (imap.response("UIDVALIDITY")[1][0] or b"").decode()

    def search(self, terms: str) -> list[int]:
        lines = _accepted(self._imap.uid("SEARCH", terms))
        return [int(uid) for line in lines for uid in line.split() if uid.isdigit()]

    def fetch(self, uids: Sequence[int], part: str) -> Iterator[Mail]:
        for some in in_batches(uids, BATCH):
            batch = ",".join(map(str, some))
            lines = _accepted(self._imap.uid("FETCH", batch, f"(UID INTERNALDATE BODY.PEEK{part})"))
            for line, following in zip(lines, [*lines[1:], b""], strict=False):
                if isinstance(line, tuple):
                    # A server may put the other facts before the mail or after it.
                    facts = line[0] + (following if isinstance(following, bytes) else b"")
                    yield self._mail(facts.decode("ascii", "replace"), line[1])

    def _mail(self, facts: str, content: bytes) -> Mail:
        uid = re.search(r"\bUID (\d+)", facts)
        if uid is None:
            raise imaplib.IMAP4.error("no UID")
        received = re.search(r'INTERNALDATE "([^"]+)"', facts)
        return Mail(
            f"{self._validity}:{uid[1]}", moment_in(received[1] if received else ""), content
        )

    def _find(self, wanted: str) -> str:
        """The server's own spelling of the folder's name."""
        if wanted.upper() == "INBOX":
            return "INBOX"
        folders = dict(self._listed())
        shown = {_decoded(name): name for name in folders}
        is_sent = wanted.casefold() in _SENT
        matches = [name for name, flags in folders.items() if is_sent and "\\sent" in flags]
        matches += [name for label, name in shown.items() if label.casefold() == wanted.casefold()]
        matches += [
            name
            for label, name in shown.items()
            if re.split(r"[/.]", label.casefold())[-1]
            in (_SENT if is_sent else [wanted.casefold()])
        ]
        if matches:
            return matches[0]
        cure = suggestion(wanted, shown) or f"It has {listed(map(quoted, shown), most=12)}."
        raise CannotCheck(f"The mailbox has no folder called {quoted(wanted)}. {cure}")

    def _listed(self) -> Iterator[tuple[str, list[str]]]:
        for line in _accepted(self._imap.list()):
            head, literal = line if isinstance(line, tuple) else (line, None)
            if not (entry := _LISTED.match(head.decode("ascii", "replace"))):
                continue
            name = entry["name"]
            if literal is not None:
                name = literal.decode("ascii", "replace")
            elif name.startswith('"'):
                name = re.sub(r"\\(.)", r"\1", name[1:-1])
            yield name, entry["flags"].lower().split()


def moment_in(text: str) -> datetime | None:
    """Read a mail's date. One that names no zone is in UTC."""
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def _accepted(reply: tuple[str, list[Any]]) -> list[Any]:
    status, lines = reply
    if status == "OK":
        return [line for line in lines if line is not None]
    if _BUSY.search(str(lines)):
        raise CannotCheck(_TRY_LATER)
    raise CannotCheck(
        'The mail server would not let us read the folder. Check "folder", and that IMAP is '
        "switched on for the account."
    )


def _decoded(name: str) -> str:
    """IMAP spells "Entwürfe" as "Entw&APw-rfe"."""

    def letters(run: re.Match[str]) -> str:
        packed = run[1].replace(",", "/")
        return b64decode(packed + "==").decode("utf-16-be") if packed else "&"

    try:
        return re.sub(r"&([\w+,]*)-", letters, name)
    except ValueError:
        return name
