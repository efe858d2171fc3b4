"""The monitor's own affairs."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from monitor.store.tables.base import Numbered


class Key(SQLModel, table=True):
    """A secret that we made ourselves."""

    name: str = Field(primary_key=True)
    value: str


class SignIn(Numbered, table=True):
    """A one-time link, or the cookie of the browser that used one."""

    __tablename__ = "sign_in"

    digest: str = Field(unique=True)
    """Of the secret, which is never stored."""
    kind: str
    over_https: bool
    expires: datetime


class Uptime(Numbered, table=True):
    """A stretch in which the daemon was taking pings."""

    start: datetime
    end: datetime = Field(index=True)
    stopped: bool = False
    absence_told: bool = False


class Pause(Numbered, table=True):
    automation: str
    start: datetime
    end: datetime


class Appointment(SQLModel, table=True):
    """Recurring work of the monitor's own, such as the report."""

    name: str = Field(primary_key=True)
    timing: str
    due: datetime
