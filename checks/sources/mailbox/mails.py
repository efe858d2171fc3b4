"""A mail as a row. Mail is often malformed, and one bad mail must not hide the others."""

import re
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import getaddresses, parseaddr
from html.parser import HTMLParser

from checks.heartbeats.wording import printable
from checks.readings import Row
from checks.sources.mailbox.imap import Mail, moment_in

HEADER_COLUMNS = (
    "date",
    "from",
    "from_name",
    "to",
    "cc",
    "bcc",
    "reply_to",
    "subject",
    "received",
    "message_id",
)
BODY_COLUMNS = ("body", "attachments")


def row_of(mail: Mail, with_body: bool) -> Row:
    message = message_from_bytes(mail.content)
    to, cc, bcc, reply_to = (_addresses(message, name) for name in ("to", "cc", "bcc", "reply-to"))
    sender_name, sender = parseaddr(_header(message, "from"))
    # The sender's clock may be wrong, but no mail was written after it arrived.
    dates = filter(None, [moment_in(_header(message, "date")), mail.received])
    date = min(dates, default=None)
    cells = {
        "date": date.isoformat() if date else "",
        "from": sender,
        "from_name": _in_words(sender_name),
        "to": ", ".join(to),
        "cc": ", ".join(cc),
        "bcc": ", ".join(bcc),
        "reply_to": ", ".join(reply_to),
        "subject": _in_words(_header(message, "subject")),
        "received": mail.received.isoformat() if mail.received else "",
        "message_id": _header(message, "message-id"),
    }
    if with_body:
        names = (part.get_filename() for part in message.walk())
        cells["body"] = _body(message)
        cells["attachments"] = ", ".join(_in_words(name) for name in names if name)
    return Row(cells, id=mail.id, aliases={"to": to + cc + bcc, "cc": cc, "bcc": bcc})


def _headers(message: Message, name: str) -> list[str]:
    raw = (value for key, value in message.raw_items() if key.lower() == name)
    return [" ".join(_text(value.encode("utf-8", "surrogateescape")).split()) for value in raw]


def _header(message: Message, name: str) -> str:
    return next(iter(_headers(message, name)), "")


def _addresses(message: Message, name: str) -> list[str]:
    headers = _headers(message, name)
    found = [address for _, address in getaddresses(headers) if "@" in address]
    # Python gives up on a whole list when one name in it is badly quoted.
    return found or re.findall(r"[\w.+'-]{1,64}@[\w.-]+", " ".join(headers))


def _in_words(header: str) -> str:
    """Undo spellings such as =?utf-8?q?Caf=C3=A9?=."""
    try:
        parts = decode_header(header)
    except HeaderParseError:
        return printable(header)
    return printable(
        "".join(
            part if isinstance(part, str) else _text(part, charset or "raw-unicode-escape")
            for part, charset in parts
        )
    )


def _body(message: Message) -> str:
    for kind in ("text/plain", "text/html"):
        for part in message.walk():
            if part.get_content_type() != kind or part.get_filename():
                continue
            content = part.get_payload(decode=True)
            text = _text(content, part.get_content_charset()) if isinstance(content, bytes) else ""
            if text.strip():
                return printable(text if kind == "text/plain" else _Page(text).text)
    return ""


def _text(content: bytes, charset: str | None = None) -> str:
    for encoding in (charset or "utf-8", "utf-8"):
        try:
            return content.decode(encoding)
        except (LookupError, ValueError):
            continue
    return content.decode("cp1252", "replace")


class _Page(HTMLParser):
    """The words of an HTML mail."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self._words: list[str] = []
        self._unseen = False
        # The parser raises on a malformed "<![", which Outlook's mail is full of.
        self.feed(html.replace("<![", "<!"))
        self.close()

    @property
    def text(self) -> str:
        return " ".join("".join(self._words).split())

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unseen = tag in ("style", "script", "title")
        if tag not in ("a", "b", "i", "u", "em", "strong", "span", "font"):
            self._words.append(" ")

    def handle_endtag(self, tag: str) -> None:
        self._unseen = False

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._words.append(data)
