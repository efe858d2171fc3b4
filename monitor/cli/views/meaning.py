"""Says the schedules in checks.toml back to the owner, for `validate`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from checks.schedules import Timetable
from checks.spot_checks.stories import title_of
from checks.words import count_of, listed, moment_in_words
from monitor.cli.terminal import say
from monitor.settings import Settings
from monitor.spot_checks.timing import next_draw


@dataclass(frozen=True, slots=True)
class Meaning:
    automation: str | None
    words: str
    next: Sequence[datetime] = ()


def meaning_of(settings: Settings, now: datetime) -> list[Meaning]:
    def coming(after: Callable[[datetime], datetime]) -> list[datetime]:
        first = after(now)
        second = after(first)
        return [first, second, after(second)]

    zone, meanings = settings.timezone, []
    for name, automation in settings.automations.items():
        if heartbeat := automation.heartbeat:
            if timetable := heartbeat.timetable(zone):
                words = f"{name} should run {timetable.in_words()}."
                meanings.append(Meaning(name, words, coming(timetable.next_after)))
            elif heartbeat.after:
                words = f'{name} should run after each new item in "{heartbeat.after}".'
                meanings.append(Meaning(name, words))
            else:
                meanings.append(Meaning(name, f"{name} has no schedule, so only its errors count."))
        for check in automation.spot_check:
            when = Timetable(check.schedule, zone).in_words() if check.schedule else "every week"
            many = "all items" if check.sample == "all" else count_of(check.sample, "item")
            words = f"{title_of(name, check.name)} has {many} checked {when}."
            if check.takes_each_claim:
                words = f"{title_of(name, check.name)} has each claim checked as it comes."
                meanings.append(Meaning(name, words))
                continue
            times = coming(lambda at: next_draw(check, settings, None if at == now else at, at))  # noqa: B023
            meanings.append(Meaning(name, words, times))
    report = Timetable(settings.report.schedule, zone)
    words = (
        f"The report goes to {listed(settings.report_channels) or 'nobody'} {report.in_words()}."
    )
    return [*meanings, Meaning(None, words, coming(report.next_after))]


def show_meaning(meanings: Sequence[Meaning], settings: Settings) -> None:
    for meaning in meanings:
        say(meaning.words)
        times = [moment_in_words(at, settings.timezone) for at in meaning.next]
        if times:
            say(f"  Next: {', '.join(times)}")
    say(f"\nTimes are in {settings.timezone}.")
    if not settings.notify:
        say("No channel is set up under [notify], so nobody would be alerted.", colour="yellow")
