"""Is the record right? The agreed proposal as settings, and a first sample."""

from dataclasses import replace

from checks.proposals import (
    Proposal,
    before_its_time,
    look_back_for,
)
from checks.sources.tables import grouped
from monitor import checking
from monitor.adoption import adopt
from monitor.cli.terminal import progress, say, tell
from monitor.cli.views import standing as view
from monitor.clock import wall_clock
from monitor.settings.document import Table
from monitor.setup.asking import Owner
from monitor.setup.draft import Draft
from monitor.setup.layout import literal
from monitor.setup.sources import Side, amend
from monitor.spot_checks.looking import Order
from monitor.standing import standing


def add_spot_check(
    owner: Owner, draft: Draft, automation: str, proposal: Proposal, items: Side, record: Side
) -> None:
    repeats, key = proposal.repeats, proposal.key
    amend(draft, items, group_by=repeats.group_items_by)
    amend(draft, record, group_by=repeats.group_record_by)
    is_ours = ("sources", items.name) in draft.sections
    if is_ours or items.reading.time_column:
        own = items.source.own_time_column
        amend(draft, items, time_column=proposal.time_column != own and proposal.time_column)
        items.reading = replace(items.reading, time_column=proposal.time_column)
    if _is_export(owner, draft, record):
        amend(draft, record, snapshot=True)
    table: Table = {"items": items.name, "record": record.name, "match": {key.field: key.rule}}
    if repeats.records != "one_per_key":
        table["records"] = repeats.records
    # Where both are read whole anyway, checking every item costs nothing more.
    table["sample"] = "all" if items.source.read_whole and record.source.read_whole else 5
    lines = repeats.group_items_by
    rows = grouped(items.reading, lines) if lines else items.reading
    all_of_it = items.source.type == "file"
    look_back = look_back_for(key.match, rows, record.reading, wall_clock(), all_of_it=all_of_it)
    if all_of_it and (too_early := before_its_time(key.match, rows, record.reading)):
        tell(
            f"\nThe oldest {too_early:,} items are not in {record.reading.place}. We take them to "
            f'be from before the automation. To check them too, raise "look_back" in {draft.path}.',
            colour="yellow",
        )
    if look_back:
        table["look_back"] = f"{look_back.days}d"
    heading = ("automations", automation, "spot_check")
    draft.sections[heading] = literal(table)
    if proposal.pairs:
        draft.sections[*heading, "expect"] = literal({p.field: p.rule for p in proposal.pairs})


def show_first_sample(draft: Draft, automation: str) -> None:
    settings, now, names = draft.settings(), wall_clock(), [automation]
    with checking.scratch_store(settings) as store, progress("Checking a first sample"):
        adopt(store, settings, now, retrying=True)
        results = checking.check_now(store, settings, names, Order(), now)
        with store.reading() as session:
            items = checking.items_to_show(session, settings, names, results)
            current = standing(session, settings, now, names, items)
    say("\nA first sample, as a dry run: nothing is stored or sent.\n", bold=True)
    view.show(current, settings, names, results)


def _is_export(owner: Owner, draft: Draft, record: Side) -> bool:
    """Unasked it is not: were it the automation's own file, a dead one would leave all pending."""
    return (
        owner.is_there
        and record.source.type == "file"
        and ("sources", record.name) in draft.sections
        and owner.agrees(f"Is {record.reading.place} an export that you make by hand?")
    )
