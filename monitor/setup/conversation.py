"""The questions of `init`, in their order."""

import re
from contextlib import suppress
from pathlib import Path

from checks.proposals import Proposal
from checks.words import listed, quoted
from monitor.cli.options import next_command, opened, settings_in
from monitor.cli.terminal import say, say_secret, tell
from monitor.errors import Refusal
from monitor.heartbeats.ping_addresses import PingAddresses
from monitor.setup.asking import Given, Owner, unquoted
from monitor.setup.channels import ask_channel
from monitor.setup.clock import settle_the_clock
from monitor.setup.draft import Draft
from monitor.setup.heartbeat import ask_heartbeat
from monitor.setup.layout import literal
from monitor.setup.places import recognised
from monitor.setup.proposal import OtherPlaces, agree_on_proposal
from monitor.setup.sources import Side, side_from
from monitor.setup.spot_check import add_spot_check, show_first_sample

_PLACES = (
    "Drag a file or folder into this window, or paste the address of a Google Sheet, Drive "
    "folder, HubSpot, Stripe, Airtable or a database."
)
_SMALL_WORDS = re.compile(
    r"an?|the|every|each|all|new|is|are|be|its?|should|to|in|into|of|for|from|on|as|with|and|up"
    r"|my|our|(?:get|end|become|land|appear|show)s?|go|goes",
    re.IGNORECASE,
)


def converse(owner: Owner, given: Given, config: Path) -> Draft:
    config.parent.mkdir(parents=True, exist_ok=True)
    draft = Draft(config)
    if owner.is_there:
        task = f"write {config}" if draft.is_new else f"add an automation to {config}"
        tell(f"A few questions, to {task}. Nothing is saved until the end. Ctrl-C stops.")
    given.locale = settle_the_clock(owner, draft, given.timezone, given.locale)
    if given.name in draft.before.get("automations", ()):
        raise Refusal(f'{config} already has "{given.name}". Choose another --name.')
    promise = owner.answer(
        "What should the automation do?",
        unquoted,
        hint='In your own words, such as "Every signup becomes a contact in the CRM".',
        default="",
        given=given.promise,
    )
    _ask_about_automation(owner, draft, given, promise)
    ask_channel(owner, draft)
    if not draft.sections:
        raise Refusal(f"There was nothing to add, so {config} is as it was.")
    return draft


def say_what_comes_next(draft: Draft) -> None:
    settings = settings_in(draft.path)
    added = [heading[1] for heading in draft.sections if heading[:1] == ("automations",)]
    added = list(dict.fromkeys(added))
    secrets = " Its passwords and keys are in .env, beside it." if draft.secrets else ""
    what = f", with {listed(map(quoted, added))}" if added else ""
    tell(f"\nSaved {draft.path}{what}.{secrets}", colour="green")
    for name in added:
        if (heartbeat := settings.heartbeats.get(name)) and not heartbeat.source:
            tell(f"\nAs its last step, have {quoted(name)} call this address, and keep it private:")
            with opened(settings) as store:
                say_secret(f"  {PingAddresses(settings, store).url_of(name)}")
            if not settings.server.public_url:
                tell(
                    "It works from this computer only. An online service needs a public address, "
                    "set as public_url under [server]."
                )
    if not settings.notify:
        tell(
            f"\nNobody is told of a problem yet. For email or Slack, run "
            f"`{next_command(draft.path, 'init')}` and press Enter at each question about the "
            "automation.",
            colour="yellow",
        )
    elif any(settings.automations[name].spot_check for name in added):
        say("\nTo check now, and get an alert of anything wrong:")
        say(f"  {next_command(draft.path, 'check')}", bold=True)
    say("\nNext, to keep watch from now on, also after a restart:")
    say(f"  {next_command(draft.path, 'service', 'install')}", bold=True)


def _ask_about_automation(owner: Owner, draft: Draft, given: Given, promise: str) -> None:
    sides, proposal = _sides_that_fit(owner, draft, given)
    words = [word for word in promise.split() if not _SMALL_WORDS.fullmatch(word)][:4]
    fallback = f"{sides[0].name} to {sides[1].name}" if sides else ""
    name = given.name or draft.free_name("automations", " ".join(words) or fallback)
    if sides and proposal:
        places = [side.reading.place for side in sides]
        promise = promise or "Everything in {} ends up in {}".format(*places)
        draft.sections["automations", name] = literal({"promise": promise})
        add_spot_check(owner, draft, name, proposal, *sides)
        show_first_sample(draft, name)
    heartbeat, others = ask_heartbeat(owner, draft, sides[1] if sides else None, given.schedule)
    if heartbeat and not (sides or words or given.name):
        name = draft.free_name("automations", heartbeat.get("source", "").removeprefix("n8n-"))
    if heartbeat and promise:
        draft.sections["automations", name] = literal({"promise": promise})
    if heartbeat:
        draft.sections["automations", name, "heartbeat"] = heartbeat
    for workflow, its_heartbeat in others.items():
        other = draft.free_name("automations", workflow)
        draft.sections["automations", other, "heartbeat"] = its_heartbeat


def _sides_that_fit(
    owner: Owner, draft: Draft, given: Given
) -> tuple[tuple[Side, Side] | None, Proposal | None]:
    while True:
        with suppress(OtherPlaces), draft.trying():
            sides = _ask_sides(owner, draft, given)
            return sides, sides and agree_on_proposal(owner, draft, *sides, given)
        given.items = given.record = given.key = given.record_key = None


def _ask_sides(owner: Owner, draft: Draft, given: Given) -> tuple[Side, Side] | None:
    def read_items(pasted: str) -> Side | None:
        with suppress(ValueError):
            if pasted and recognised(pasted)[0] in ("n8n", "make"):
                tell("That shows its runs. Its rows are not compared.")
                given.schedule = pasted
                return None
        with draft.trying():
            return side_from(owner, draft, pasted) if pasted else None

    def read_record(pasted: str) -> Side:
        with draft.trying():
            record = side_from(owner, draft, pasted)
            if items and record.name == items.name:
                raise ValueError("That is where the items come from. Give the place they go to.")
        return record

    known = listed(draft.before.get("sources", ()), "or", most=10)
    places = _PLACES + (f" Or type the name of one that you have: {known}." if known else "")
    items = owner.answer(
        "Where does its work come from, such as the signups or the orders?",
        read_items,
        hint=f"{places} To check only that it runs, press Enter.",
        default="",
        given=given.items,
    )
    if not items:
        return None
    return items, owner.answer(
        "Where should they end up?", read_record, hint=places, given=given.record
    )
