"""The weekly report."""

from datetime import datetime

from sqlmodel import Session

from monitor.settings import Settings


def post_report(session: Session, settings: Settings, now: datetime) -> None:
    pass
