"""The shape of checks.toml."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated

from pydantic import Field, PrivateAttr, SecretStr, SkipValidation

from checks.conventions import Conventions
from checks.findings import About
from checks.heartbeats.settings import Heartbeat
from checks.schedules import HoursSetting, ScheduleSetting, parse_schedule
from checks.settings import Duration, LocaleName, LocalPath, Names, Section, Share, Zone
from checks.sources import Source
from checks.spot_checks.settings import SpotCheck
from checks.tasks.settings import Tasks
from monitor.settings.addresses import Address, ListenAddress, WebAddress
from monitor.settings.drill import Drill
from notifiers import Notifier


class Server(Section):
    listen: ListenAddress = Address("127.0.0.1", 8787)
    """The address and port that take pings and serve the pages."""
    ping_key: SecretStr | None = None
    """The secret part of every ping address. Left out, one is made on first start."""
    public_url: WebAddress | None = None
    """The address under which others reach this server, for links in messages."""


class Report(Section):
    schedule: ScheduleSetting = parse_schedule("monday at 08:00")
    """When the report is sent."""
    notify: Names | None = None
    """Who gets it. Left out: every email channel, or every channel when there is none."""


class Alerting(Section):
    """Settings that stand at the top of the file, and that one automation may set otherwise."""

    remind: Duration | None = None
    """How long to wait before a reminder. Left out: a day."""
    max_reminders: int | None = Field(None, ge=0)
    """How many reminders one problem gets. Left out: three."""


class Automation(Alerting):
    promise: str = ""
    """What it is meant to do, in your own words. Alerts repeat it."""
    who_fixes: str = ""
    """Who should act when it goes wrong."""
    notify: Names | None = None
    """The channels that get its alerts. Left out: all of them."""
    max_failure_rate: Share | None = None
    """Above this share of wrong items, samples grow and you are told."""
    private: bool = False
    """Keep customers' values out of its messages."""
    was: Names = Field(default_factory=list)
    """Its earlier name, whose history it keeps."""
    heartbeat: Heartbeat | None = None
    """Did it run?"""
    spot_check: list[SpotCheck] = Field(default_factory=list)
    """Is the record right?"""
    tasks: Tasks | None = None
    """Limits on the tasks that an agent reports."""
    drill: Drill | None = None
    """How to run it against a sandbox, for `recordcheck drill`."""


class Settings(Alerting):
    timezone: Zone
    """Where your schedules are kept, such as "America/New_York"."""
    locale: LocaleName = "en_US"
    """How 3/4/2026, 1,234 and phone numbers are read."""
    database: LocalPath = Field(Path("recordcheck.db"), validate_default=True)
    """The file that holds the history."""
    keep: Duration = timedelta(days=90)
    """How long single runs and customers' values are kept. Counts and rates stay for good."""
    quiet_hours: HoursSetting | None = None
    """Messages wait during these hours, such as "22:00-07:00"."""
    watchdog_url: SecretStr | None = None
    """An outside monitor, pinged only while checks are being judged and delivered."""
    all_clear: ScheduleSetting | None = None
    """When to send a short "all is well", such as "daily at 18:00"."""
    server: Server = Field(default_factory=Server)
    report: Report = Field(default_factory=Report)
    notify: dict[str, Annotated[Notifier, SkipValidation]] = Field(default_factory=dict)
    sources: dict[str, Annotated[Source, SkipValidation]] = Field(default_factory=dict)
    automations: dict[str, Automation] = Field(default_factory=dict)

    _secrets_filled_in: set[str] = PrivateAttr(default_factory=set)

    @property
    def secrets_filled_in(self) -> set[str]:
        """What stood for each ${NAME} whose name sounds secret, whichever setting it went into."""
        return self._secrets_filled_in

    @property
    def conventions(self) -> Conventions:
        return Conventions(self.locale, self.timezone)

    @property
    def heartbeats(self) -> dict[str, Heartbeat]:
        return {name: each.heartbeat for name, each in self.automations.items() if each.heartbeat}

    @property
    def report_channels(self) -> list[str]:
        if self.report.notify is not None:
            return self.report.notify
        by_email = [name for name, channel in self.notify.items() if channel.takes_full_report]
        return by_email or list(self.notify)

    def spot_check(self, automation: str, name: str) -> SpotCheck | None:
        checks = self.automations[automation].spot_check if automation in self.automations else []
        return next((check for check in checks if check.name == name), None)

    def about(self, name: str) -> About:
        each = self.automations[name]
        return About(name, self.timezone, each.promise, each.who_fixes, each.private)

    def channels_for(self, automations: tuple[str, ...] | list[str]) -> list[str]:
        """The channels that hear of these automations; every channel when none is named."""
        wishes = [self.automations[name].notify for name in automations if name in self.automations]
        return [
            channel
            for channel in self.notify
            if not wishes or any(wish is None or channel in wish for wish in wishes)
        ]
