"""Everything that we remember. A change here needs a migration."""

from monitor.store.tables.alerts import Channel, Incident, Letter, Problem
from monitor.store.tables.claims import ClaimField, ClaimPost, ClaimRow, PlanRead, Sighting
from monitor.store.tables.heartbeats import Ping, RunRow, WatchRow
from monitor.store.tables.own import Appointment, Key, Pause, SignIn, Uptime
from monitor.store.tables.spot_checks import (
    Decision,
    Draw,
    ItemRow,
    Reread,
    RuleSet,
    SpotCheckRow,
    VerdictRow,
)
from monitor.store.tables.tasks import TaskEvent, TaskRow

__all__ = [
    "Appointment",
    "Channel",
    "ClaimField",
    "ClaimPost",
    "ClaimRow",
    "Decision",
    "Draw",
    "Incident",
    "ItemRow",
    "Key",
    "Letter",
    "Pause",
    "Ping",
    "PlanRead",
    "Problem",
    "Reread",
    "RuleSet",
    "RunRow",
    "Sighting",
    "SignIn",
    "SpotCheckRow",
    "TaskEvent",
    "TaskRow",
    "Uptime",
    "VerdictRow",
    "WatchRow",
]
