"""Shows where things stand, for `check` and `status`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from checks.findings import About
from checks.heartbeats.watch import Pulse
from checks.spot_checks.stories import difference_in_words, verdict_in_words
from checks.spot_checks.verdicts import WRONG, CheckedItem, Verdict
from checks.words import count_of, listed, shortened
from monitor.cli.terminal import say
from monitor.cli.views.task_lists import show_briefly, task_as_json
from monitor.settings import Settings
from monitor.spot_checks.looking import Result
from monitor.standing import HeartbeatStanding, Standing

MOST_ITEMS_LISTED = 20
_PULSES = {
    Pulse.NEW: ("no run seen yet", None),
    Pulse.OK: ("ok", "green"),
    Pulse.RUNNING: ("running now", "green"),
    Pulse.LATE: ("late, but within its grace", "yellow"),
    Pulse.SILENT: ("SILENT: a run is overdue", "red"),
    Pulse.FAILING: ("FAILING", "red"),
    Pulse.PAUSED: ("paused", None),
    Pulse.UNKNOWN: ("unknown", "yellow"),
}


def exit_status(standing: Standing) -> int:
    return 1 if standing.is_wrong else 3 if standing.is_unsure else 0


def as_json(standing: Standing, results: Sequence[Result] = ()) -> dict[str, Any]:
    return {
        "heartbeats": [
            {
                "automation": each.automation,
                "state": each.state,
                "last_run": each.last_run,
                "next_due": each.next_due,
                "reason": each.reason,
                "error": each.failure and each.failure.text,
                "run_id": each.failure and each.failure.run_id,
                "paused_until": each.paused_until,
            }
            for each in standing.heartbeats
        ],
        "items": [item_as_json(item) for item in standing.items],
        "tasks": [task_as_json(task) for task in standing.tasks],
        "problems": standing.problems,
        "draws": [
            {
                "automation": each.automation,
                "spot_check": each.check.name,
                "pool": each.pool,
                "drawn": each.drawn,
                "seed": each.seed,
            }
            for each in results
            if each.pool is not None
        ],
    }


def item_as_json(item: CheckedItem) -> dict[str, Any]:
    return {
        "id": item.id,
        "automation": item.automation,
        "spot_check": item.spot_check,
        "key": item.key,
        "verdict": item.verdict.value,
        "role": item.role,
        "cause": item.cause,
        "reason": item.reason,
        "differences": item.differences,
        "link": item.record_link,
        "decision": item.decision,
    }


def show(
    standing: Standing,
    settings: Settings,
    names: Sequence[str],
    results: Sequence[Result] | None = None,
) -> None:
    """With `results`, it tells of a check just made; without, of the last seven days."""
    heartbeats = {each.automation: each for each in standing.heartbeats}
    # Asked for one automation, the owner gets all of its items.
    most = MOST_ITEMS_LISTED if results is not None or len(names) > 1 else None
    for name in names:
        about = settings.about(name)
        say(f"{name}: {about.promise}" if about.promise else name, bold=True)
        if name in heartbeats:
            _show_heartbeat(heartbeats[name], about)
        reasons: list[str] = []
        for check in settings.automations[name].spot_check:
            items = [
                i for i in standing.items if (i.automation, i.spot_check) == (name, check.name)
            ]
            result = next((each for each in results or () if each.check is check), None)
            label = f"Is the record right ({check.name})?" if check.name else "Is the record right?"
            say(f"  {label} {_sample_in_words(items, result, results is not None)}")
            reasons += _show_items(items, about, most)
            if not check.items:
                say('    With no "items", rows that never arrived cannot be seen.')
        tasks = [task for task in standing.tasks if task.automation == name]
        if tasks or settings.automations[name].tasks:
            show_briefly(tasks, about, most)
        for problem in standing.problems:
            if problem.automation == name and not problem.message.endswith(tuple(reasons)):
                say(f"  Could not check: {problem.message}", colour="yellow")
        say()
    for problem in standing.problems:
        if problem.automation is None:
            say(f"{problem.message}\n", colour="yellow")
    _show_conclusion(standing)


def _show_heartbeat(heartbeat: HeartbeatStanding, about: About) -> None:
    words, colour = _PULSES[heartbeat.state]
    if heartbeat.paused_until:
        words += f" until {about.when(heartbeat.paused_until)}"
    times = (("Last run", heartbeat.last_run), ("Next due", heartbeat.next_due))
    told = "".join(f" {label}: {about.when(moment)}." for label, moment in times if moment)
    say(f"  Did it run? {words[0].upper()}{words[1:]}.{told}", colour=colour)
    if heartbeat.reason:
        say(f"    {heartbeat.reason}")
    if (failure := heartbeat.failure) and (error := failure.text.strip()):
        is_explained = heartbeat.state is Pulse.FAILING
        earlier = f"Its last failed run, on {about.when(failure.at)}, said:"
        say(f"    {'It said:' if is_explained else earlier}")
        for line in error.splitlines()[-10:]:
            say(f"    | {shortened(line, 500)}")


def _sample_in_words(items: Sequence[CheckedItem], result: Result | None, just_now: bool) -> str:
    counts = Counter("wrong" if i.verdict in WRONG else verdict_in_words(i) for i in items)
    tally = listed(f"{number:,} {words}" for words, number in counts.most_common())
    if not just_now:
        return f"Last seven days: {tally}." if items else "Nothing checked in the last seven days."
    if result is None or result.pool is None:
        return f"Earlier items: {tally}." if items else "No sample was drawn."
    if not result.pool:
        earlier = f" Earlier items: {tally}." if items else ""
        return f"There is nothing to check: no new items have come in.{earlier}"
    again = len(items) - result.drawn
    drew = f"Drew {result.drawn:,} of {count_of(result.pool, 'new item')}"
    return f"{drew}{f', and looked again at {again:,}' if again else ''}: {tally}."


def _show_items(items: Sequence[CheckedItem], about: About, most: int | None) -> list[str]:
    """Gives the reasons that it showed, so that none is said twice."""
    notable = [item for item in items if item.verdict in WRONG]
    notable += [
        item
        for item in items
        if item.verdict is Verdict.UNCHECKED and item.cause != "unreadable_source"
    ]
    for item in notable[:most]:
        show_item(item, indent="    ")
    if most and len(notable) > most:
        say(f"    And {len(notable) - most:,} more. For all of them: {about.command('status')}")
    if waiting := [item for item in items if item.verdict is Verdict.PENDING and item.reason]:
        say(f"    {waiting[-1].key} is pending. {waiting[-1].reason}")
    return [item.reason for item in notable[:most] if item.reason]


def show_item(item: CheckedItem, indent: str = "") -> None:
    reviewed = f" (reviewed: {item.decision.replace('_', ' ')})" if item.decision else ""
    colour = "red" if item.needs_attention else None
    say(f"{indent}{item.key or '(blank)'}: {verdict_in_words(item)}{reviewed}", colour=colour)
    lines = [f"{difference_in_words(each)} {each.explanation}" for each in item.differences]
    lines = lines or [item.reason]
    if item.verdict in WRONG:
        is_placed = not item.differences and item.place.partition(", row")[0] in item.reason
        if item.place and not is_placed:
            lines.append(f"Look in {item.place}.")
        lines.append(item.record_link or "")
    for line in filter(None, lines):
        say(f"{indent}  {line}".rstrip())


def _show_conclusion(standing: Standing) -> None:
    looked = any(item.verdict is Verdict.VERIFIED for item in standing.items) or any(
        each.last_run for each in standing.heartbeats
    )
    if standing.is_wrong:
        say("Something is wrong, as shown above.", colour="red", bold=True)
    elif standing.is_unsure:
        say("Nothing was found wrong, but not everything could be checked.", colour="yellow")
    elif looked or standing.tasks:
        say("Nothing was found wrong.", colour="green")
    elif any(item.verdict is Verdict.PENDING for item in standing.items):
        say("It is too early to say.")
    else:
        say("There was nothing to check.")
