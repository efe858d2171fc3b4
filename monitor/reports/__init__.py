"""The weekly report."""

from datetime import datetime

from sqlmodel import Session

from monitor.alerts.batching import REPORT
from monitor.alerts.incidents import post
from monitor.reports.forms import as_message
from monitor.reports.gathering import gather
from monitor.settings import Settings


def post_report(session: Session, settings: Settings, now: datetime) -> None:
    post(session, settings.report_channels, as_message(gather(session, settings, now)), now, REPORT)


def report_html(session: Session, settings: Settings, now: datetime) -> str:
    """The email as it would be sent."""
    return as_message(gather(session, settings, now)).full_html or ""
