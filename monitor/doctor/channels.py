"""Reaches each channel, with or without a test alert."""

from datetime import datetime
from uuid import uuid4

from checks.findings import Story
from checks.words import listed
from monitor.alerts.delivery import try_sending
from monitor.alerts.wording import message_of
from monitor.doctor.results import Contact
from monitor.settings import Settings
from notifiers.message import Envelope
from notifiers.notifier import Sent, Uncertain


def reach_channel(settings: Settings, name: str, now: datetime, send: bool) -> Contact:
    notifier = settings.notify[name]
    if not send:
        if trouble := notifier.probe():
            return Contact(name, problems=[trouble])
        return Contact(name, "No trouble shows without sending. To be sure, add --send.")
    # Round the outbox: a test that failed must not be tried again for days.
    message = message_of(_test_story(settings, name), "notice")
    attempt = try_sending(notifier, Envelope(uuid4().hex, message, now))
    if isinstance(attempt, Sent):
        left_out = [attempt.warning] if attempt.warning else []
        return Contact(name, "A test alert was sent. See that it has arrived.", left_out)
    doubt = " The test alert may or may not have arrived." if isinstance(attempt, Uncertain) else ""
    return Contact(name, problems=[attempt.reason + doubt])


def _test_story(settings: Settings, channel: str) -> Story:
    heard_of = [name for name in settings.automations if channel in settings.channels_for([name])]
    return Story(
        "Test alert from recordcheck",
        f"Alerts about {listed(heard_of, most=10) or 'recordcheck itself'} should arrive here.",
        f'This test of the channel "{channel}" has reached you. Nothing is wrong.',
        "Someone asked for it, with `recordcheck doctor --send` or while setting up.",
        "Nothing. If it landed in spam or made no sound, mend that now: real alerts come this way.",
    )
