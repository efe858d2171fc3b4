"""Which claims a spot check has met, and under which keys."""

from collections.abc import Collection, Container, Mapping

from sqlmodel import Session, col, delete, select

from monitor.store.sqlite import among, insert_many
from monitor.store.tables import Sighting


def with_keys(session: Session, spot_check_id: int, keys: Collection[str]) -> set[int]:
    its_own = select(Sighting.claim_id).where(Sighting.spot_check_id == spot_check_id)
    return {
        each for keyed in among(Sighting.key, keys) for each in session.exec(its_own.where(keyed))
    }


def pooled(session: Session, spot_check_id: int, numbers: Collection[int]) -> set[int]:
    found = select(Sighting.claim_id).where(
        Sighting.spot_check_id == spot_check_id, Sighting.pooled
    )
    return {
        each
        for numbered in among(Sighting.claim_id, numbers)
        for each in session.exec(found.where(numbered))
    }


def note(
    session: Session, spot_check_id: int, keys: Mapping[int, str], in_a_pool: Container[int]
) -> None:
    for numbered in among(Sighting.claim_id, keys):
        session.exec(delete(Sighting).where(col(Sighting.spot_check_id) == spot_check_id, numbered))
    rows = ((number, spot_check_id, key, number in in_a_pool) for number, key in keys.items())
    insert_many(session, Sighting, "claim_id, spot_check_id, key, pooled", rows)
