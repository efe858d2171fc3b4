"""Fields that must still hold what they held when the agent posted its plan."""

from collections.abc import Sequence
from dataclasses import replace

from checks.readings import Reading, Row
from checks.rules import Difference, Expectations, Rule, find_column
from checks.spot_checks.claims import Held
from checks.spot_checks.settings import SpotCheck
from checks.words import listed

_MOVED = "Something changed a field that the agent was meant to leave alone."


class NoPlan(Exception):
    """We do not know what the record held before. The text tells the owner why."""


class Unchanged:
    def __init__(self, check: SpotCheck, record: Reading) -> None:
        self._headers = {name: find_column(name, record) for name in check.unchanged}
        rules = {name: Rule.model_validate({"same_as": name}) for name in check.unchanged}
        self._same = Expectations(rules, record, record)

    def held_by(self, records: Sequence[Row]) -> Held:
        return Held([(record.id, self._fields_of(record)) for record in records])

    def differences(self, held: Held | None, record: Row) -> list[Difference]:
        unknown = f"We cannot tell whether {listed(self._headers, 'or')} changed."
        if held is None:
            raise NoPlan(f'{unknown} The agent must first post a plan, with outcome "planned".')
        if held.problem:
            raise NoPlan(f"{unknown} The record was not read at the plan. {held.problem}")
        before = [fields for record_id, fields in held.records if record_id == record.id]
        if any(name not in fields for fields in before for name in self._headers):
            raise NoPlan(f'{unknown} "unchanged" was edited after the plan.')
        # A record that was not there at the plan had nothing that could move.
        moved = min((self._moved(fields, record) for fields in before), key=len, default=[])
        return [replace(each, cause="changed", explanation=_MOVED) for each in moved]

    def _moved(self, before: dict[str, str], record: Row) -> list[Difference]:
        then = {header: before[name] for name, header in self._headers.items()}
        # Without its aliases, since an address that is now a secondary one has moved.
        return self._same.differences(Row(record.cells | then), Row(record.cells))

    def _fields_of(self, record: Row) -> dict[str, str]:
        return {name: record.cells.get(header, "") for name, header in self._headers.items()}
