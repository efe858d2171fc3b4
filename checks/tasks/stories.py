"""The one message about all of an automation's tasks that have gone wrong."""

from collections import Counter
from collections.abc import Sequence

from checks.findings import About, Detail, Finding, State, Story
from checks.tasks.task import Fault
from checks.tasks.views import TaskView
from checks.words import count_of

MOST_TASKS_SHOWN = 10

_HEADLINES = {
    Fault.OUTSIDE_LIST: "contacted someone outside your list",
    Fault.AFTER_ENDING: "made contact after it had ended",
    Fault.REPEAT: "was tried again while its outcome was uncertain",
    Fault.PAST_ALLOWANCE: "went past its allowance of contacts",
    Fault.NO_NEXT_OWNER: "stopped with no next owner",
    Fault.TOO_LONG: "is stuck",
}
_PROMISES = {
    Fault.OUTSIDE_LIST: "The agent should contact only those on your list.",
    Fault.AFTER_ENDING: "Once a task has ended, the agent should contact nobody about it.",
    Fault.REPEAT: "The agent should find out whether a step worked before it tries again.",
    Fault.PAST_ALLOWANCE: "The agent should stop when a task's allowance is used up.",
    Fault.NO_NEXT_OWNER: "A task that the agent cannot finish should be handed to someone.",
    Fault.TOO_LONG: "Each task should move on within the time that you set.",
}
_LIKELY_CAUSES = {
    Fault.OUTSIDE_LIST: "The agent looked for another way to get it done, or your list is short.",
    Fault.AFTER_ENDING: "A follow-up was already queued, or the agent forgot that it had ended.",
    Fault.REPEAT: "The agent takes a missing answer for a failure.",
    Fault.PAST_ALLOWANCE: "Nobody is answering, and the agent has no rule for when to give up.",
    Fault.NO_NEXT_OWNER: "The agent has not been told whom to hand a task to.",
    Fault.TOO_LONG: "It needs something that is not coming, or the agent stopped without a word.",
}


def finding_on(about: About, latest: Sequence[TaskView], *, wrong: int, newly: int) -> Finding:
    """`wrong` counts the tasks with a fault, `newly` those with a new one. `latest` are shown."""
    subject = f"tasks:{about.name}"
    if not wrong:
        story = Story(
            f"{about.name}: no task needs you now",
            happened="Each task that we reported has moved on, or you have dealt with it. "
            f"To see those that are still open: {about.command('tasks')}",
        )
        return Finding(subject, State.FINE, "", story, (about.name,))
    counts = Counter(fault for task in latest for fault in task.faults)
    faults = [fault for fault, _ in counts.most_common(3)]
    in_need = f"{count_of(wrong, 'task needs', 'tasks need')} you"
    headline = f"a task {_HEADLINES[faults[0]]}" if wrong == 1 and faults else in_need
    happened = f"{in_need}."
    if 0 < newly < wrong:
        happened += f" {count_of(newly, 'is', 'are')} new, and listed first."
    if wrong > len(latest):
        happened += f" Here are {len(latest)}; for all of them: {about.command('tasks')}"
    story = Story(
        f"{about.name}: {headline}",
        about.expected(" ".join(_PROMISES[fault] for fault in faults)),
        happened,
        " ".join(_LIKELY_CAUSES[fault] for fault in faults),
        about.task(
            "see what the task needs. Then close it, or let the agent carry on, with --close, "
            f'--renew or --reopen: {about.command("tasks")} ID --close --reason "why"'
        ),
        tuple(Detail(f"Task {task.title}", task.lines) for task in latest),
    )
    return Finding(subject, State.WRONG, "wrong_tasks", story, (about.name,), news=newly > 0)
