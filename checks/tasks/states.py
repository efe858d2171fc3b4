"""Where a task can stand."""

import re
from enum import StrEnum

from checks.words import listed, nearest, quoted


class TaskState(StrEnum):
    WORKING = "working"
    WAITING = "waiting"
    NEEDS_ACTION = "needs_action"
    NO_NEXT_STEP = "no_next_step"
    UNCERTAIN = "uncertain"
    COMPLETED = "completed"


ENDINGS = frozenset({TaskState.NO_NEXT_STEP, TaskState.COMPLETED})
HANDED_OVER = frozenset({TaskState.NEEDS_ACTION, TaskState.NO_NEXT_STEP})


def parse_state(text: str) -> TaskState:
    name = re.sub(r"[\s-]+", "_", text.strip().lower())
    try:
        return TaskState(name)
    except ValueError:
        meant = nearest(name[:40], TaskState)
        guess = f' Did you mean "{meant}"?' if meant else ""
        raise ValueError(
            f"{quoted(text, 40)} is not a task's state.{guess} The states are {listed(TaskState)}."
        ) from None
