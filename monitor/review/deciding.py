"""The queue of items that wait for a person, and what that person decides."""

import re
from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, func, select

from checks.spot_checks.settings import SpotCheck
from checks.spot_checks.stories import difference_in_words
from checks.spot_checks.verdicts import WRONG, CheckedItem, Verdict
from checks.words import count_of, listed, nearest, quoted
from monitor.errors import Refusal
from monitor.evidence.finding import meant_by
from monitor.review.dossiers import ANSWERED, ANSWERS, Choice, Dossier, dossier_of, dossiers
from monitor.secrets import without_secrets
from monitor.settings import Settings
from monitor.spot_checks.looking import Look
from monitor.spot_checks.rates import tell_of_rate
from monitor.spot_checks.telling import tell_of_items
from monitor.store import Store, draws
from monitor.store import items as stored
from monitor.store.items import NEEDS_ATTENTION
from monitor.store.listing import IS_UNANSWERED
from monitor.store.tables import Decision, ItemRow, Reread, SpotCheckRow, VerdictRow

LONGEST_NOTE = 2_000
_NO_VERDICT = "Its record is not final yet, or the item itself can no longer be read."


class NotFixed(Refusal):
    def __init__(self, reason: str, *, is_wrong: bool) -> None:
        said = "The record is still not right." if is_wrong else "We cannot tell if it is fixed."
        super().__init__(f"{said} {reason} It is not marked as fixed.")
        self.is_wrong = is_wrong


def waiting(session: Session, settings: Settings, names: Collection[str]) -> list[Any]:
    """The conditions that pick out the review queue: wrong items, and open questions."""
    rows = session.exec(select(SpotCheckRow).where(col(SpotCheckRow.automation).in_(names)))
    ids = [row.id for row in rows if settings.spot_check(row.automation, row.name)]
    return [col(ItemRow.spot_check_id).in_(ids), NEEDS_ATTENTION | IS_UNANSWERED]


def parse_choice(text: str) -> Choice:
    word = "_".join(re.split(r"[\s_-]+", text.strip().lower()))
    try:
        return Choice("confirmed" if word == "confirm" else word)
    except ValueError:
        words = [choice.words for choice in Choice]
        meant = nearest(text, words)
        cure = f'Did you mean "{meant}"?' if meant else f"Choose {listed(words, 'or')}."
        raise Refusal(f"{quoted(text, 40)} is not a decision. {cure}") from None


def item_called(session: Session, settings: Settings, automation: str, key: str) -> Dossier:
    """By its key, or else by its number. Of several with one key, the one that is waiting."""
    meant = meant_by(session, automation, key)
    found = dossiers(session, settings, sorted(meant.items))
    if not found:
        raise Refusal(f"{quoted(key, 80)} has not been checked, so there is nothing to review.")
    decidable = [each for each in found if each.choices]
    undecided = [each for each in decidable if each.item.is_open]
    if len(undecided) > 1:
        numbers = listed([f'"item {each.item.id}"' for each in undecided], "or", most=10)
        raise Refusal(
            f"{count_of(len(undecided), 'item')} called {quoted(key, 80)} are waiting. "
            f"In place of the key, say which: {numbers}."
        )
    return (undecided or decidable or found)[-1]


def decide(
    store: Store, settings: Settings, item_id: int, choice: Choice, note: str, now: datetime
) -> None:
    """Append the decision and close the item, or raise a Refusal that says why not."""
    note = _tidy(note)
    with store.reading() as session:
        item, check = _fit_for(choice, dossier_of(session, settings, item_id))
    if choice is Choice.FIXED:
        _read_again(Look(store, settings, item.automation, check, now), item)
    with store.writing() as session:
        row = session.get_one(ItemRow, item_id)
        if choice in ANSWERS:
            _answer(session, row, check, choice, now)
        row.decision, row.look_at = choice, None
        session.add(Decision(item_id=item_id, at=now, decision=choice, note=note))
        session.flush()
        spot_check = session.get_one(SpotCheckRow, row.spot_check_id)
        tell_of_items(session, settings, spot_check, check, [], now)
        tell_of_rate(session, settings, item.automation, now)


def _tidy(note: str) -> str:
    note = "\n".join(note.replace("\x00", "").encode(errors="replace").decode().splitlines())
    if len(note) > LONGEST_NOTE:
        raise Refusal(f"The note is too long. Shorten it to {LONGEST_NOTE:,} characters.")
    return without_secrets(note.strip())


def _fit_for(choice: Choice, dossier: Dossier) -> tuple[CheckedItem, SpotCheck]:
    if dossier.check is None:
        raise Refusal("This item's spot check is no longer in checks.toml, so it takes no review.")
    name = quoted(dossier.name, 80)
    if dossier.question and not dossier.choices:
        raise Refusal(f"The time to answer for {name} is over. It counts as neither.")
    if not dossier.choices:
        raise Refusal(f"Only a wrong item is reviewed, and {name} is not one ({dossier.result}).")
    if choice not in dossier.choices:
        fitting = listed([each.words for each in dossier.choices], "or")
        raise Refusal(f'{name} cannot be marked "{choice.words}". Choose {fitting}.')
    return dossier.item, dossier.check


def _read_again(look: Look, item: CheckedItem) -> None:
    """Raises NotFixed unless the record now reads right."""
    with look.store.writing() as session:
        row, reads = session.get_one(ItemRow, item.id), _times_read(session, item.id)
        if not row.cells:
            raise NotFixed("Its values are no longer kept.", is_wrong=False)
        row.look_at = look.now  # A look takes in only what is open and due.
    look.run(may_draw=False)
    with look.store.writing() as session:
        (found,) = stored.checked_items(session, ItemRow.id == item.id)
        was_read = _times_read(session, item.id) > reads
        if item.decision:
            session.get_one(ItemRow, item.id).look_at = None
    if found.verdict is Verdict.VERIFIED and not found.is_open:
        return
    if was_read or found.is_unfinished:
        reason = " ".join(map(difference_in_words, found.differences)) or found.reason
        raise NotFixed(reason, is_wrong=found.verdict in WRONG or found.is_unfinished)
    obstacles = " ".join(each.message for each in look.reader.obstacles.values())
    raise NotFixed(obstacles or _NO_VERDICT, is_wrong=False)


def _times_read(session: Session, item_id: int) -> int:
    return sum(
        session.exec(select(func.count()).where(item == item_id)).one()
        for item in (col(VerdictRow.item_id), col(Reread.item_id))
    )


def _answer(
    session: Session, row: ItemRow, check: SpotCheck, answer: Choice, now: datetime
) -> None:
    # Here the person is the record, so a changed answer changes what is counted.
    row.verdict = row.counted = Verdict.VERIFIED if answer is Choice.RIGHT else Verdict.MISMATCH
    session.add(
        VerdictRow(
            item_id=row.id,
            rule_set_id=draws.rule_set_id(session, check),
            at=now,
            verdict=row.verdict,
            reason=f"You marked it {answer}.",
            cause=ANSWERED,
        )
    )
