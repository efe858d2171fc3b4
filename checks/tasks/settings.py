"""The limits on an agent's tasks."""

from datetime import timedelta
from typing import Annotated

from pydantic import BeforeValidator, Field

from checks.durations import parse_duration
from checks.settings import Duration, Names, Section
from checks.tasks.states import TaskState, parse_state


def _by_state(value: object) -> dict[TaskState, object]:
    if not isinstance(value, dict):
        age = value if isinstance(value, timedelta) else parse_duration(str(value))
        return {state: age for state in TaskState if state is not TaskState.COMPLETED}
    ages = {parse_state(name): age for name, age in value.items()}
    if TaskState.COMPLETED in ages:
        raise ValueError(
            'A completed task cannot be too old, so leave "completed" out. To hold it to the '
            'record, add a spot check with items = "claims".'
        )
    return ages


MaxAge = Annotated[
    dict[TaskState, Duration],
    BeforeValidator(_by_state, json_schema_input_type=str | dict[TaskState, str]),
]


class Tasks(Section):
    max_age: MaxAge = Field(default_factory=dict)
    """How long a task may stay in a state: one time for all, or { waiting = "2d" }."""
    allowance: int | None = Field(None, ge=0)
    """How many contacts the agent may make for one task. Left out: any number."""
    may_contact: Names | None = None
    """Whom the agent may contact, such as "*@example.com". Left out: anyone."""
