"""The commands that quieten an automation: ack, pause and resume."""

from typing import Annotated

import typer

from monitor.cli.options import (
    DEFAULT_CONFIG,
    AnyAutomation,
    Config,
    OneAutomation,
    known,
    opened,
    settings_in,
)
from monitor.cli.terminal import say
from monitor.errors import Refusal


def ack(automation: AnyAutomation = None, config: Config = DEFAULT_CONFIG) -> None:
    """Stop the reminders about problems that you know of.

    Example: recordcheck ack tag-leads
    """
    from monitor.alerts.incidents import acknowledge
    from monitor.alerts.wording import story_of
    from monitor.clock import wall_clock

    settings = settings_in(config)
    name = automation and known(automation, settings.automations)
    with opened(settings) as store, store.writing() as session:
        incidents = acknowledge(session, name, wall_clock())
    for incident in incidents:
        say(f"No more reminders: {story_of(incident).headline}")
    say(
        "You will still hear of anything new, and of the recovery."
        if incidents
        else "There is no open alert, so there is nothing to acknowledge."
    )


def pause(
    automation: OneAutomation,
    length: Annotated[
        str, typer.Option("--for", metavar="TIME", help='How long, such as 2h or "3 days".')
    ] = "1d",
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Expect no runs of an automation for a while. The pause ends by itself.

    Example: recordcheck pause tag-leads --for 3d
    """
    from checks.durations import parse_duration
    from monitor.clock import wall_clock
    from monitor.pausing import pause_until

    settings, now = settings_in(config), wall_clock()
    about = settings.about(known(automation, settings.automations))
    try:
        end = now + parse_duration(length)
    except ValueError as error:
        raise Refusal(f"--for: {error}") from None
    with opened(settings) as store, store.writing() as session:
        pause_until(session, about.name, end, now)
    say(f"{about.name} is paused until {about.when(end)}. To end that: {about.command('resume')}")


def resume(automation: OneAutomation, config: Config = DEFAULT_CONFIG) -> None:
    """End a pause now.

    Example: recordcheck resume tag-leads
    """
    from monitor.clock import wall_clock
    from monitor.pausing import end_pause

    settings = settings_in(config)
    name = known(automation, settings.automations)
    with opened(settings) as store, store.writing() as session:
        was_paused = end_pause(session, name, wall_clock())
    say(f"{name} is being watched again." if was_paused else f"{name} was not paused.")
