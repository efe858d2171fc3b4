"""Observed failure rates."""

from datetime import datetime

from sqlmodel import Session

from checks.spot_checks.settings import Sample, SpotCheck
from monitor.settings import Settings


def sample_size(
    session: Session, settings: Settings, automation: str, check: SpotCheck, now: datetime
) -> Sample:
    return check.sample


def tell_of_rate(session: Session, settings: Settings, automation: str, now: datetime) -> None:
    pass
