"""The commands by which a person looks at items: review, and open."""

import os
import sys
from typing import Annotated

import typer

from monitor.cli.options import (
    DEFAULT_CONFIG,
    AnyAutomation,
    AsJson,
    Config,
    chosen,
    opened,
    settings_in,
)
from monitor.cli.terminal import complain, say, say_secret
from monitor.errors import Refusal


def review(
    automation: AnyAutomation = None,
    key: Annotated[
        str | None,
        typer.Argument(metavar="[KEY]", help='One item, by its key or as "item 12".'),
    ] = None,
    decision: Annotated[
        str | None,
        typer.Option(
            "--as",
            metavar="DECISION",
            help="confirmed, fixed or false-alarm; for a question, right or wrong.",
        ),
    ] = None,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Kept with the decision.")] = "",
    as_json: AsJson = False,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Go through wrong items and questions, and decide each.

    Example: recordcheck review tag-leads ana@example.com --as fixed --note "Retyped it"
    """
    from monitor import checking
    from monitor.cli.views.reviewing import Desk
    from monitor.clock import wall_clock
    from monitor.review.deciding import NotFixed, parse_choice

    if decision is not None and key is None:
        raise Refusal("Say which item: recordcheck review AUTOMATION KEY --as DECISION")
    if note and decision is None:
        raise Refusal("A note goes with a decision. Add one, such as: --as confirmed")
    choice = None if decision is None else parse_choice(decision)
    settings = settings_in(config)
    names = chosen(automation, settings)
    with opened(settings) as store:
        desk = Desk(store, settings)
        items = desk.queue(names) if key is None else [desk.called(names[0], key)]
        if choice:
            try:
                desk.settle(items[0], choice, note, as_json=as_json)
            except NotFixed as refusal:
                complain(str(refusal))
                raise typer.Exit(1 if refusal.is_wrong else 3) from None
        elif as_json or not (items and sys.stdin.isatty() and sys.stdout.isatty()):
            desk.show_all(items, as_json=as_json)
            return
        else:
            desk.go_through(items)
        checking.send_what_is_owed(store, settings, wall_clock)


def open_(
    local: Annotated[
        bool, typer.Option("--local", help="Use this computer's address, not public_url.")
    ] = False,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
    sign_out: Annotated[
        bool, typer.Option("--sign-out", help="Sign every browser out, and give no link.")
    ] = False,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Sign in to the pages, with a link that works once.

    Example: recordcheck open
    """
    import webbrowser

    from checks.durations import duration_in_words
    from monitor.clock import wall_clock
    from monitor.review.sign_in import LASTS, sign_everyone_out, sign_in_link
    from monitor.store.absences import is_watching

    settings, now = settings_in(config), wall_clock()
    with opened(settings) as store, store.writing() as session:
        if sign_out:
            sign_everyone_out(session)
        link = None if sign_out else sign_in_link(session, settings, now, local=local)
        is_running = is_watching(session, now)
    if link is None:
        say("Every browser is signed out.")
        return
    say_secret(link)
    complain(f"This link signs you in once, within {duration_in_words(LASTS['link'])}.")
    if not is_running:
        complain("The pages need recordcheck to be running. Start it first: recordcheck run")
    elif _has_browser() and not no_browser:
        webbrowser.open(link)


def _has_browser() -> bool:
    """With no desktop, a text browser would take over the terminal."""
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    has_desktop = sys.platform in ("win32", "darwin") or any(map(os.environ.get, signs))
    return has_desktop and sys.stdout.isatty()
