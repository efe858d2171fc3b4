"""A short daily word for owners who would rather hear that all is well than assume it."""

from datetime import datetime, timedelta

from sqlmodel import Session

from checks.findings import Story
from checks.heartbeats.watch import Outcome, Pulse
from checks.words import count_of, listed
from monitor.alerts.incidents import open_incidents, post
from monitor.alerts.wording import message_of, story_of
from monitor.settings import Settings
from monitor.standing import standing
from monitor.store.runs import count_runs


def post_all_clear(session: Session, settings: Settings, now: datetime) -> None:
    current = standing(session, settings, now, items=[])
    worries = [
        story_of(each).headline
        for each in open_incidents(session)
        if not (each.fine_since or each.once)
    ]
    if not worries and (current.is_wrong or current.is_unsure):
        worries = ["Something has failed or could not be checked"]
    if worries:
        story = Story(
            "recordcheck is watching, and not all is well",
            happened=f"{listed(worries, most=10)}.",
            next_step="To see where everything stands: recordcheck status",
        )
    else:
        counts = count_runs(session, list(settings.automations), now - timedelta(days=1), now)
        good = sum(each[Outcome.OK] for each in counts.values())
        happened = (
            f"We are watching {count_of(len(settings.automations), 'automation')}, saw "
            f"{count_of(good, 'good run')} in the last 24 hours, and know of no open problem."
        )
        for state, words in ((Pulse.PAUSED, "Paused"), (Pulse.NEW, "No run seen yet")):
            if names := [each.automation for each in current.heartbeats if each.state is state]:
                happened += f" {words}: {listed(names, most=10)}."
        story = Story("All clear from recordcheck", happened=happened)
    post(session, settings.notify, message_of(story, "notice"), now)
