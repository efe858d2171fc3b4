"""Works out which items and claims the owner means."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from sqlmodel import Session, col, select

from checks.values.spelling import folded
from checks.words import nearest, quoted
from monitor.errors import Refusal
from monitor.store.tables import ClaimRow, ItemRow, SpotCheckRow

MOST_KEYS_SUGGESTED_FROM = 2_000
_ITEM_NUMBER = re.compile(r"(?:item)? ?#?(\d{1,15})")


@dataclass(frozen=True, slots=True)
class Meant:
    items: list[int]
    claims: list[int]


def automations_with_history(session: Session) -> list[str]:
    return list(session.exec(select(SpotCheckRow.automation).distinct()))


def meant_by(session: Session, automation: str, typed: str) -> Meant:
    """By key or claim id, the closest spelling first; failing that, by item number."""
    items = session.exec(
        select(ItemRow.id, ItemRow.key, ItemRow.claim_id)
        .join(SpotCheckRow)
        .where(SpotCheckRow.automation == automation)
        .order_by(col(ItemRow.id))
    ).all()
    claims = session.exec(
        select(ClaimRow.id, ClaimRow.name).where(ClaimRow.automation == automation)
    ).all()
    forms: list[Callable[[str], str]] = [str.strip, folded, _letters_and_digits]
    for form in forms:
        wanted = form(typed)
        named = {number for number, name in claims if wanted and form(name) == wanted}
        found = [
            (number, claim)
            for number, key, claim in items
            if claim in named or (wanted and form(key) == wanted)
        ]
        if named or found:
            break
    else:
        numbered = _ITEM_NUMBER.fullmatch(folded(typed))
        found = [(n, claim) for n, _, claim in items if numbered and n == int(numbered[1])]
    if not (named or found):
        close = nearest(typed, [key for _, key, _ in items[-MOST_KEYS_SUGGESTED_FROM:]], cutoff=0.8)
        raise Refusal(
            f"{automation} has no item or claim called {quoted(typed)}. "
            + (f"Did you mean {quoted(close)}? " if close else "")
            + f"Only drawn items have a story. To list them: recordcheck status {automation}"
        )
    named |= {claim for _, claim in found if claim}
    return Meant([number for number, _ in found], sorted(named))


def _letters_and_digits(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text)))
