"""The command that writes checks.toml."""

from typing import Annotated

import typer

from monitor.cli.options import DEFAULT_CONFIG, Config
from monitor.cli.terminal import complain
from monitor.errors import Refusal

INTERRUPTED = 130


def init(
    items: Annotated[
        str | None, typer.Option(metavar="PLACE", help="What went in: a file, folder or address.")
    ] = None,
    record: Annotated[
        str | None, typer.Option(metavar="PLACE", help="Where it should have ended up.")
    ] = None,
    key: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="What tells items apart. Left out: we find it."),
    ] = None,
    record_key: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The record's name for the key, if it differs."),
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Left out: this computer's own.")
    ] = None,
    locale: Annotated[
        str | None, typer.Option(metavar="NAME", help="How dates and numbers are written: en_GB.")
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="What to call the automation.")
    ] = None,
    promise: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What it is meant to do, in your words.")
    ] = None,
    schedule: Annotated[
        str | None, typer.Option(metavar="WHEN", help='When it should run: "daily at 9am".')
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Ask nothing, and accept the proposal.")
    ] = False,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Write checks.toml from a few questions, or add to it.

    Example: recordcheck init --items signups.csv --record crm.csv --timezone Europe/London --yes
    """
    from monitor.setup.asking import Given, Owner, stopping_cleanly
    from monitor.setup.conversation import converse, say_what_comes_next

    if yes and (bool(items) != bool(record) or not (items or schedule)):
        raise Refusal(
            "--yes asks nothing, so say what to check: --items and --record, or --schedule."
        )
    given = Given(timezone, locale, name, promise, items, record, key, record_key, schedule)
    try:
        with stopping_cleanly():
            draft = converse(Owner(is_there=not yes), given, config)
    except KeyboardInterrupt:
        complain("\nStopped. Nothing was written.")
        raise typer.Exit(INTERRUPTED) from None
    except EOFError:
        raise Refusal(
            "\nThe answers ran out, so nothing was written. For a script, give them as options: "
            "recordcheck init --items FILE --record FILE --timezone ZONE --yes"
        ) from None
    with stopping_cleanly():
        draft.save()
    say_what_comes_next(draft)
