"""The addresses that messages give for the pages."""

import hmac
import re
from datetime import datetime, timedelta
from urllib.parse import quote, urlsplit

from sqlmodel import Session

from monitor.settings import Settings
from monitor.store import SIGNING_KEY
from monitor.store.tables import ItemRow, Key

ITEM_LINK_LASTS = timedelta(days=14)
_ITEM_TOKEN = re.compile(r"([0-9]{1,18})-([0-9]{1,12})-([0-9a-f]{32})")


def page_link(settings: Settings, path: str) -> str | None:
    """A page behind the sign-in, such as "/review". None without a public address."""
    public_url = settings.server.public_url
    return f"{public_url}/{path.removeprefix('/')}" if public_url else None


def path_prefix(settings: Settings) -> str:
    """What public_url has after its host, such as "/checks"."""
    return urlsplit(settings.server.public_url or "").path


def automation_path(name: str) -> str:
    return f"/automations/{quote(name, safe='')}"


def item_link(session: Session, settings: Settings, item_id: int, now: datetime) -> str | None:
    """Opens this one item with no sign-in, until it expires. None without a public address."""
    if not settings.server.public_url or not (item := session.get(ItemRow, item_id)):
        return None
    expires = int((now + ITEM_LINK_LASTS).timestamp())
    return page_link(settings, f"/link/{item_id}-{expires}-{_seal(session, item, expires)}")


def linked_item(session: Session, token: str, now: datetime) -> int | None:
    """The item that a link's last part opens, unless it has expired or is none of ours."""
    parts = _ITEM_TOKEN.fullmatch(token)
    if not parts or not (item := session.get(ItemRow, int(parts[1]))):
        return None
    expires = int(parts[2])
    is_ours = hmac.compare_digest(parts[3], _seal(session, item, expires))
    return item.id if is_ours and now.timestamp() < expires else None


def signature(session: Session, text: str) -> str:
    key = session.get_one(Key, SIGNING_KEY).value
    return hmac.new(key.encode(), text.encode(errors="replace"), "sha256").hexdigest()[:32]


def _seal(session: Session, item: ItemRow, expires: int) -> str:
    # After a backup is brought back, the same number may be given to another item.
    return signature(session, f"item {item.id} {item.identity} {expires}")
