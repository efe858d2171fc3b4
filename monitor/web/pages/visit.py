"""One request for a page."""

from dataclasses import dataclass, field
from datetime import datetime

from starlette.requests import Request

from monitor.review.links import path_prefix
from monitor.settings import Settings
from monitor.web.site import Site


class TurnedAway(Exception):
    def __init__(self, status: int, title: str, text: str, command: str = "") -> None:
        super().__init__(title)
        self.status, self.title, self.text, self.command = status, title, text, command


@dataclass(slots=True)
class Visit:
    site: Site
    settings: Settings
    now: datetime
    request: Request
    form: dict[str, str] = field(default_factory=dict)
    form_token: str = ""
    is_signed_in: bool = False
    linked_item: int | None = None

    @property
    def root(self) -> str:
        return path_prefix(self.settings)

    @property
    def cookie_name(self) -> str:
        # Browsers share cookies between ports, so two daemons would sign each other out.
        return f"recordcheck_{self.settings.server.listen.port}"

    @property
    def cookie(self) -> str:
        return self.request.cookies.get(self.cookie_name, "")

    @property
    def token(self) -> str:
        return str(self.request.path_params["token"])

    @property
    def automation(self) -> str:
        """The one that the address names. Old messages may give an earlier name."""
        named = self.request.path_params["name"]
        for name, automation in self.settings.automations.items():
            if named == name or named in automation.was:
                return name
        raise TurnedAway(404, "There is no such automation", "It is not in checks.toml.")

    @property
    def item_id(self) -> int:
        return self.linked_item or _number(self.request.path_params["number"])

    @property
    def item_path(self) -> str:
        return f"/link/{self.token}" if self.linked_item else f"/items/{self.item_id}"

    def asked(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def asked_number(self, name: str) -> int:
        return _number(self.asked(name))


def _number(text: str) -> int:
    """Nought for anything else, which numbers no item and no page."""
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 16 else 0
