"""Shows what `doctor` found. This is the one place where the ping key is printed."""

import json
import shutil
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import asdict

from checks.words import listed, quoted
from monitor.cli.terminal import say, say_secret
from monitor.doctor import Examination
from monitor.doctor.results import Contact
from monitor.secrets import without_secrets

_MARGIN = " " * 8


def show(examination: Examination) -> None:
    _show_contacts("Sources", examination.sources)
    _show_contacts("Channels", examination.channels)
    if examination.allowances:
        say("API calls", bold=True)
        for allowance in examination.allowances:
            say(f"  {allowance.in_words()}")
        say("  Long lists, claims and second looks at wrong items take more.\n")
    if examination.addresses:
        say("Ping addresses (keep them secret)", bold=True)
        for address in examination.addresses:
            label = " ".join(filter(None, [address.automation, address.purpose]))
            say(f"  {label}{'' if address.needed else ' (optional)'}:")
            say_secret(f"    {address.url}")
        say()
    if examination.advice:
        say("Advice", bold=True)
        for advice in examination.advice:
            _say_under("  - ", advice.message)
        say()
    if examination.watching:
        say("recordcheck is running.")
    if failing := examination.failing:
        names = listed((quoted(each.name) for each in failing), most=10)
        say(f"Mend {names} as described above, then run this again.", colour="red", bold=True)
    else:
        say("Nothing that we tried has failed.", colour="green", bold=True)


def show_as_json(examination: Examination) -> None:
    shown = without_secrets(asdict(examination))
    for contact in (*shown["sources"], *shown["channels"]):
        contact["ok"] = not contact["problems"]
    shown["problems"] = [
        {kind: contact["name"], "message": message}
        for kind in ("source", "channel")
        for contact in shown[f"{kind}s"]
        for message in contact["problems"]
    ]
    shown["addresses"] = [asdict(address) for address in examination.addresses]
    say_secret(json.dumps({"ok": not examination.failing, **shown}))


def _show_contacts(heading: str, contacts: Sequence[Contact]) -> None:
    if not contacts:
        return
    say(heading, bold=True)
    for contact in contacts:
        mark, colour = ("FAIL", "red") if contact.problems else ("ok", "green")
        title = ": ".join(filter(None, [contact.name, contact.summary]))
        say(f"  {mark:<6}{title}", colour=colour)
        for problem in contact.problems:
            _say_under(f"{_MARGIN}- ", problem)
        for warning in contact.warnings:
            _say_under(f"{_MARGIN}- ", f"Note: {warning}", colour="yellow")
    say()


def _say_under(bullet: str, text: str, colour: str | None = None) -> None:
    # Before wrapping, which could split a secret so that it is no longer recognised.
    lines = [without_secrets(text)]
    if sys.stdout.isatty():
        width = max(shutil.get_terminal_size().columns - len(bullet) - 1, 20)
        lines = textwrap.wrap(lines[0], width, break_long_words=False, break_on_hyphens=False)
    say(bullet + f"\n{' ' * len(bullet)}".join(lines), colour=colour)
