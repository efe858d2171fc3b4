"""The commands that help with setting up: doctor, checklist and schema."""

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
    settings_in,
)
from monitor.cli.terminal import progress, say
from monitor.errors import Refusal


def doctor(
    send: Annotated[
        bool, typer.Option("--send", help="Send a test alert to every channel.")
    ] = False,
    as_json: AsJson = False,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Try every source and channel, and show ping addresses.

    Example: recordcheck doctor --send
    """
    from monitor.cli.views import examination as view
    from monitor.clock import wall_clock
    from monitor.doctor import examine

    settings = settings_in(config)
    with opened(settings) as store, progress("Reaching every source and channel"):
        examination = examine(settings, config, store, wall_clock(), send=send)
    if as_json:
        view.show_as_json(examination)
    else:
        view.show(examination)
    raise typer.Exit(3 if examination.failing else 0)


def checklist(
    automation: OneAutomation,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save it as a page to print.")
    ] = None,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Print a sheet for checking one automation by hand.

    Example: recordcheck checklist tag-leads --html sheet.html
    """
    from monitor.checklist import as_html, as_text, sheet_for
    from monitor.secrets import without_secrets

    settings = settings_in(config)
    sheet = sheet_for(settings, known(automation, settings.automations))
    if html and html.is_file() and html.suffix.lower() not in (".html", ".htm"):
        raise Refusal(f"{html} exists and is not a page. Give a name such as sheet.html.")
    if html:
        html.write_text(without_secrets(as_html(sheet)), encoding="utf-8")
        say(f"Saved the sheet to {html}. Open it in a browser to print it.")
    else:
        say(as_text(sheet))


def schema(_: Annotated[Path | None, typer.Option("--config", "-c", hidden=True)] = None) -> None:
    """Print a JSON Schema, so that editors help with checks.toml.

    Example: recordcheck schema > checks.schema.json
    """
    import json

    from monitor.settings import settings_schema

    print(json.dumps(settings_schema(), indent=2))
