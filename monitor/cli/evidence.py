"""The command that tells one item's whole story."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import (
    DEFAULT_CONFIG,
    AsJson,
    Config,
    OneAutomation,
    known,
    opened,
    saving,
    settings_in,
)
from monitor.cli.terminal import complain, say, say_json
from monitor.secrets import without_secrets


def evidence(
    automation: OneAutomation,
    key: Annotated[str, typer.Argument(help="The item's key or number, or a claim's id.")],
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save it as a page, to keep or to print.")
    ] = None,
    as_json: AsJson = False,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Tell an item's whole story, from its claim to its verdict.

    Example: recordcheck evidence refund-agent pi_3Nq --html refund.html
    """
    from monitor.evidence import forms
    from monitor.evidence.events import events_of
    from monitor.evidence.finding import automations_with_history, meant_by

    settings = settings_in(config)
    with opened(settings) as store, store.reading() as session:
        known(
            automation, dict.fromkeys([*settings.automations, *automations_with_history(session)])
        )
        events = events_of(session, meant_by(session, automation, key))
    title, entries = f"{automation}: {key}", forms.as_entries(events, settings.timezone)
    if html:
        with saving(html, settings, config, "utf-8") as file:
            file.write(without_secrets(forms.as_html(title, entries)))
        (complain if as_json else say)(f"Saved the evidence to {html}.")
    if as_json:
        say_json(forms.as_json(automation, key, events))
    elif not html:
        say(title, bold=True)
        for when, heading, lines in entries:
            say("\n    ".join([f"\n{when}  {heading}", *lines]))
