"""Which automation a ping address stands for, and which address an automation has."""

from hashlib import sha256
from hmac import compare_digest
from urllib.parse import quote

from monitor.secrets import remember_secrets
from monitor.settings import Settings
from monitor.store import Store


def base_url(settings: Settings) -> str:
    """Where the daemon is reached: its public address, or else from this computer."""
    return settings.server.public_url or local_url(settings)


def local_url(settings: Settings) -> str:
    host, port = settings.server.listen
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


class PingAddresses:
    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings = settings
        chosen = settings.server.ping_key
        self._key = chosen.get_secret_value() if chosen else store.key("ping")
        remember_secrets([self._key])
        self._key_digest = _digest(self._key)
        self._names = {
            alias: name
            for name, automation in settings.automations.items()
            for alias in (*automation.was, name)
        }
        # Looked up by digest, so that the time taken says nothing of how near a guess was.
        self._by_ping_id = {
            _digest(heartbeat.ping_id.get_secret_value()): name
            for name, heartbeat in settings.heartbeats.items()
            if heartbeat.ping_id
        }

    def url_of(self, automation: str) -> str:
        return f"{base_url(self.settings)}/ping/{quote(self._key)}/{quote(automation)}"

    def is_key(self, text: str) -> bool:
        return compare_digest(_digest(text), self._key_digest)

    def named(self, name: str) -> str | None:
        return self._names.get(name)

    def with_ping_id(self, text: str) -> str | None:
        return self._by_ping_id.get(_digest(text))


def _digest(text: str) -> bytes:
    return sha256(text.encode(errors="replace")).digest()
