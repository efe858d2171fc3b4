"""Says who was told, for `check`."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session, col, or_, select

from checks.words import count_of, listed, moment_in_words, quoted
from monitor.alerts.delivery import SUMMARY
from monitor.alerts.wording import message_in
from monitor.settings import Settings
from monitor.standing import Standing
from monitor.store.absences import is_watching
from monitor.store.tables import Channel, Letter

MOST_TITLES = 3
NO_CHANNEL = "No channel is set up under [notify], so nobody is alerted."


def sending_in_words(
    session: Session, settings: Settings, standing: Standing, since: datetime, now: datetime
) -> list[str]:
    """What went out `since` the check began, what still waits, and what has nowhere to go."""
    if not settings.notify:
        return [NO_CHANNEL]
    is_news = or_(col(Letter.sent_at).is_(None), col(Letter.sent_at) >= since)
    letters = session.exec(
        select(Letter).where(is_news, Letter.kind != SUMMARY).order_by(col(Letter.id))
    ).all()
    lines = []
    for channel in settings.notify:
        its_own = [letter for letter in letters if letter.channel == channel]
        if sent := [letter for letter in its_own if letter.sent_at]:
            lines.append(f"Sent to {quoted(channel)}: {_titles(sent)}.")
        if waiting := [letter for letter in its_own if not letter.sent_at]:
            lines.append(
                f"{count_of(len(waiting), 'message is', 'messages are')} waiting for "
                f"{quoted(channel)}. {_why_waiting(session, settings, channel, now)}"
            )
    for name in standing.wrong_automations:
        if not settings.channels_for([name]):
            lines.append(f'Nobody is told about {name}: its "notify" names no channel.')
    if standing.is_wrong and not lines:
        lines.append("No new alert was due.")
    return lines


def _titles(letters: Sequence[Letter]) -> str:
    return listed((quoted(message_in(letter).title) for letter in letters), most=MOST_TITLES)


def _why_waiting(session: Session, settings: Settings, channel: str, now: datetime) -> str:
    sender = "The running recordcheck" if is_watching(session, now) else "A later check"
    if settings.quiet_hours and (end := settings.quiet_hours.end_after(now, settings.timezone)):
        until = moment_in_words(end, settings.timezone)
        return f"{sender} will do the sending once quiet hours end, on {until}."
    if (trouble := session.get(Channel, channel)) and trouble.failures:
        return f"{sender} will try again."
    return f"{sender} will do the sending."
