"""One folder of a mailbox, read over IMAP. Mail stays unread."""

import imaplib
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from email.utils import format_datetime
from typing import Literal

from pydantic import Field, SecretStr

from checks.durations import duration_in_words
from checks.readings import CannotCheck, Reading, Request
from checks.settings import LocalPath
from checks.sources.mailbox.imap import Folder, sign_in
from checks.sources.mailbox.mails import BODY_COLUMNS, HEADER_COLUMNS, row_of
from checks.sources.source import Source

MOST_MAILS = 5_000
MOST_SEARCHES = 50
MOST_OF_A_MAIL = 256 * 1024
"""A mail's text comes before its attachments, so this much holds it."""

_ADDRESS = re.compile(r"[\w.+'-]+@[\w.-]+", re.ASCII)
_SEARCHES = {"to": 'OR TO "{0}" OR CC "{0}" BCC "{0}"', "from": 'FROM "{0}"'}


class Mailbox(Source):
    host: str
    """The IMAP server, such as "imap.gmail.com"."""
    port: int | None = Field(None, ge=1, le=65_535)
    """Left out: 993, or 143 when security is not "tls"."""
    security: Literal["tls", "starttls", "none"] | None = None
    """How the connection is encrypted. Left out: "starttls" on port 143, otherwise "tls"."""
    username: str
    """The name you sign in with, usually your address."""
    password: SecretStr
    """The mailbox's password. Most providers want an app password here."""
    folder: str = "INBOX"
    """The folder or label to read. "Sent" finds the sent mail whatever it is called."""
    ca_file: LocalPath | None = None
    """A certificate to trust, for a server of your own."""

    @property
    def own_time_column(self) -> str:
        return "date"

    def fetch(self, request: Request) -> Reading:
        asked = {column.strip().casefold() for column in request.columns}
        with_body = not asked or not asked.isdisjoint(BODY_COLUMNS)
        part = "[HEADER]"
        if with_body:
            part = "[]" if "attachments" in asked else f"[]<0.{MOST_OF_A_MAIL}>"
        most = min(request.most or MOST_MAILS, MOST_MAILS)
        with self._signed_in() as imap:
            folder = Folder(imap, self.folder)
            uids = sorted(
                {uid for terms in self._searches(request) for uid in folder.search(terms)}
            )
            rows = [row_of(mail, with_body) for mail in folder.fetch(uids[-most:], part)]
        incomplete = (
            f'Only the newest {most:,} of {len(uids):,} mails in "{self.folder}" were read. '
            "Have the mails that matter filed in a folder of their own."
        )
        return Reading(
            self.name,
            HEADER_COLUMNS + BODY_COLUMNS if with_body else HEADER_COLUMNS,
            rows,
            request.now,
            self.conventions,
            incomplete=incomplete if len(uids) > most else None,
            place=f'the mail folder "{self.folder}"',
        )

    def _searches(self, request: Request) -> list[str]:
        recent = "UNDELETED"
        if request.since and request.since.year > 1970:
            # SINCE takes whole days, in the server's own zone.
            _, day, month, year, *_ = format_datetime(request.since - timedelta(days=1)).split()
            recent += f" SINCE {day}-{month}-{year}"
        if request.keys is None or len(request.keys) > MOST_SEARCHES:
            return [recent]
        searches = []
        for key in request.keys:
            terms = [
                _SEARCHES[name].format(value)
                for column, value in key.items()
                if (name := column.strip().casefold()) in _SEARCHES and _ADDRESS.fullmatch(value)
            ]
            searches.append(" ".join([recent, *terms]))
        return [recent] if recent in searches else searches

    @contextmanager
    def _signed_in(self) -> Iterator[imaplib.IMAP4]:
        security = self.security or ("starttls" if self.port == 143 else "tls")
        host, port = self.host.strip(), self.port or (993 if security == "tls" else 143)
        seconds = self.timeout.total_seconds()
        imap: imaplib.IMAP4 | None = None
        try:
            if security == "tls":
                imap = imaplib.IMAP4_SSL(host, port, ssl_context=self._trust(), timeout=seconds)
            else:
                imap = imaplib.IMAP4(host, port, timeout=seconds)
            if security == "starttls":
                imap.starttls(self._trust())
            sign_in(imap, self.username.strip(), self.password.get_secret_value())
            yield imap
            with suppress(OSError, imaplib.IMAP4.error):
                imap.logout()
        except (OSError, UnicodeError, imaplib.IMAP4.error) as error:
            raise CannotCheck(f"The mail server {host} {self._trouble(error, port)}") from None
        finally:
            if imap is not None:
                with suppress(OSError):
                    imap.shutdown()

    def _trust(self) -> ssl.SSLContext:
        """Left to itself, imaplib accepts any certificate."""
        try:
            return ssl.create_default_context(cafile=self.ca_file)
        except OSError:
            raise CannotCheck(
                f'{self.ca_file} cannot be read as a certificate. Check "ca_file".'
            ) from None

    def _trouble(self, error: Exception, port: int) -> str:
        """Never in the server's own words, which can quote the password."""
        if isinstance(error, ssl.SSLCertVerificationError):
            return (
                'showed a security certificate that cannot be trusted. Check "host", or name '
                'the certificate of a server of your own in "ca_file".'
            )
        if isinstance(error, ssl.SSLError) or "TLS" in str(error):
            return f'does not offer that kind of encryption on port {port}. Check "security".'
        if isinstance(error, TimeoutError):
            return (
                f"did not answer within {duration_in_words(self.timeout)}. "
                'Check "port" and "security".'
            )
        if isinstance(error, imaplib.IMAP4.error | ConnectionResetError | BrokenPipeError):
            return 'broke off before its answer was complete. If this goes on, check "port".'
        return (
            f'could not be reached on port {port}. Check "host", and that this computer is online.'
        )
