"""What the rows suggest checking, and the owner's changes to that."""

from dataclasses import replace
from enum import StrEnum

from checks.proposals import (
    Pair,
    Proposal,
    locales_for,
    measured,
    propose,
    propose_by,
    time_columns_of,
)
from checks.readings import CannotCheck, Reading
from checks.rules.columns import find_column
from checks.words import count_of, listed, quoted
from monitor.cli.terminal import progress, say, say_table, tell
from monitor.clock import wall_clock
from monitor.errors import Refusal
from monitor.setup.asking import Given, Owner
from monitor.setup.draft import Draft
from monitor.setup.sources import Side, amend


class Change(StrEnum):
    NOTHING = "Nothing after all"
    LEAVE_OUT = "Leave out one of the fields"
    COMPARE = "Compare another field"
    KEY = "Find the record by another column"
    TIME = "Take an item's time from another column"
    PLACES = "Give the two places again"


_RECORDS = {
    "one_per_item": "The same key can come again, and each item needs a record of its own.",
    "any": "The record holds a key many times, so one right match is enough.",
}


class OtherPlaces(Exception):
    """The owner gave a wrong file or address, and wants to be asked again."""


def agree_on_proposal(
    owner: Owner, draft: Draft, items: Side, record: Side, given: Given
) -> Proposal:
    _settle_locales(draft, items, record, given.locale)
    proposal = _first_proposal(owner, items.reading, record.reading, given)
    while True:
        _show(proposal, items.reading, record.reading)
        if owner.agrees("Is that right?"):
            return proposal
        change = Change(owner.pick("What would you change?", list(Change)))
        proposal = _changed(owner, change, proposal, items.reading, record.reading)


def _settle_locales(draft: Draft, items: Side, record: Side, given: str | None) -> None:
    home = draft.settings().locale
    found = locales_for(items.reading, record.reading, given or home)
    for side, locale in zip((items, record), found, strict=True):
        is_new = ("sources", side.name) in draft.sections
        conventions = side.reading.conventions
        if is_new and locale not in (home, conventions.locale) and not conventions.plain_numbers:
            tell(f"Dates, amounts and phone numbers in {side.reading.place} are read as {locale}.")
            amend(draft, side, locale=locale)


def _first_proposal(owner: Owner, items: Reading, record: Reading, given: Given) -> Proposal:
    if key := given.key or given.record_key:
        column = _named_column(owner, items, key, "--key")
        field = _named_column(owner, record, given.record_key or key, "--record-key")
        return propose_by(column, field, items, record, wall_clock())
    with progress("Comparing the two"):
        proposal = propose(items, record, wall_clock())
    return proposal or _by_the_owners_key(owner, items, record)


def _named_column(owner: Owner, side: Reading, name: str, option: str) -> str:
    try:
        return find_column(name, side)
    except CannotCheck:
        trouble = f"{side.place} has no column called {quoted(name)}."
    if not owner.is_there:
        raise Refusal(f"{trouble} {_columns_in_words(side)} Name one of them with {option}.")
    return owner.pick(f"{trouble} Which one is the key?", side.columns)


def _columns_in_words(side: Reading) -> str:
    return f"{side.place} has {listed(map(quoted, side.columns), most=12)}."


def _by_the_owners_key(owner: Owner, items: Reading, record: Reading) -> Proposal:
    trouble = (
        f"We found no key: no column of {items.place} surely leads to the rows of {record.place}, "
        "as an email address or an order number would. Both must hold rows of the same days."
    )
    for side in (items, record):
        trouble += f"\n  {_columns_in_words(side)}"
    if not owner.is_there:
        raise Refusal(
            f"{trouble}\nNothing was written. To name the key yourself, add --key COLUMN, and "
            "--record-key COLUMN if the record calls it something else."
        )
    tell(trouble, colour="yellow")
    if owner.choice("What now?", [Change.PLACES, "Point out two such columns"]):
        return _with_other_key(owner, items, record)
    raise OtherPlaces


def _with_other_key(owner: Owner, items: Reading, record: Reading) -> Proposal:
    column = owner.pick(f"Which column of {items.place} tells its rows apart?", items.columns)
    field = owner.pick(f"Which column of {record.place} holds the same?", record.columns)
    return propose_by(column, field, items, record, wall_clock())


def _changed(
    owner: Owner, change: Change, proposal: Proposal, items: Reading, record: Reading
) -> Proposal:
    pairs = list(proposal.pairs)
    match change:
        case Change.LEAVE_OUT if pairs:
            del pairs[owner.choice("Leave out which?", [each.field for each in pairs], None)]
        case Change.COMPARE:
            field = owner.pick(f"Which field of {record.place}?", record.columns)
            column = owner.pick(f"Which column of {items.place} should it equal?", items.columns)
            pairs = [each for each in pairs if each.field != field]
            pairs.append(measured(proposal, field, column, items, record))
        case Change.KEY:
            return replace(_with_other_key(owner, items, record), time_column=proposal.time_column)
        case Change.TIME:
            return replace(proposal, time_column=_time_column(owner, items))
        case Change.PLACES:
            raise OtherPlaces
    doubtful = [one for one in proposal.doubtful if all(one.field != p.field for p in pairs)]
    return replace(proposal, pairs=pairs, doubtful=doubtful)


def _time_column(owner: Owner, items: Reading) -> str | None:
    columns = time_columns_of(items)
    place = owner.choice("Which says when an item came in?", [*columns, "None of them"], None)
    return columns[place] if place < len(columns) else None


def _show(proposal: Proposal, items: Reading, record: Reading) -> None:
    key, repeats = proposal.key, proposal.repeats
    say("\nGoing by the rows, this is what to check:", bold=True)
    rule = key.rule if isinstance(key.rule, str) else next(iter(key.rule.values()))
    tell(
        f"  Look up each item's {quoted(rule)} under {quoted(key.field)} in {record.place}. "
        f"That finds {proposal.found:,} of {proposal.sought:,}."
    )
    for side, column in ((items, repeats.group_items_by), (record, repeats.group_record_by)):
        if column:
            tell(f"  Rows of {side.place} with the same {quoted(column)} are read as one.")
    if repeats.records in _RECORDS:
        tell(f"  {_RECORDS[repeats.records]}")
    if proposal.time_column:
        tell(f"  {quoted(proposal.time_column)} says when an item came in.")
    if proposal.pairs:
        say()
        rows = [[p.same_as, p.field, p.kind or "", _tally(p)] for p in proposal.pairs]
        say_table(["The item's", "must equal the record's", "as", "They agree in"], rows)
    else:
        tell("  No other columns agree, so we check only that each item arrived.")
    for pair in proposal.doubtful:
        tell(
            f"  Left out: {quoted(pair.same_as)} and {quoted(pair.field)} agree in only "
            f"{_tally(pair)}. If they should agree, the automation may be getting this wrong.",
            colour="yellow",
        )


def _tally(pair: Pair) -> str:
    return f"{pair.agreeing:,} of {count_of(pair.compared, 'row')}"
