"""Who may see the pages."""

from datetime import datetime

from sqlmodel import Field

from monitor.store.tables import Numbered


class SignIn(Numbered, table=True):
    """A one-time link, or the cookie of the browser that used one."""

    __tablename__ = "sign_in"

    digest: str = Field(unique=True)
    """Of the secret, which is never stored."""
    kind: str
    over_https: bool
    expires: datetime
