"""The command that shows an agent's tasks, and takes the owner's decisions on them."""

from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.options import (
    DEFAULT_CONFIG,
    AnyAutomation,
    AsJson,
    Config,
    chosen,
    opened,
    settings_in,
)
from monitor.errors import Refusal

if TYPE_CHECKING:
    from monitor.agents.task_changes import Decision


def tasks(
    automation: AnyAutomation = None,
    task_id: Annotated[
        str | None, typer.Argument(metavar="ID", help="One task, with its history.")
    ] = None,
    renew: Annotated[
        bool, typer.Option("--renew", help="Let it carry on, with fresh time and allowance.")
    ] = False,
    number: Annotated[
        int | None,
        typer.Argument(metavar="N", min=0, help="After --renew: allow this many more contacts."),
    ] = None,
    close: Annotated[bool, typer.Option("--close", help="End it, and stop its alerts.")] = False,
    reopen: Annotated[bool, typer.Option("--reopen", help="Let an ended task go on.")] = False,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why you decided so. It is kept.")
    ] = "",
    as_json: AsJson = False,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Show an agent's tasks, or renew, close or reopen one.

    Example: recordcheck tasks chase-invoices INV-7 --close --reason "Paid by cheque"
    """
    from monitor import checking
    from monitor.agents.task_changes import decide
    from monitor.agents.tasks import recent_tasks, views_of
    from monitor.cli.views import task_lists
    from monitor.clock import wall_clock
    from monitor.store.tasks import events_of, task_called

    asked: dict[Decision, bool] = {"renewed": renew, "closed": close, "reopened": reopen}
    decisions = [decision for decision, is_asked in asked.items() if is_asked]
    if len(decisions) > 1 or (reason and not decisions):
        raise Refusal("Choose one of --renew, --close and --reopen.")
    if number is not None and not renew:
        raise Refusal("A number of contacts goes with --renew, like this: --renew 2")
    if decisions and task_id is None:
        raise Refusal("Say which task: recordcheck tasks AUTOMATION ID, and then your decision.")
    if decisions and not reason.strip():
        raise Refusal('Say why, with --reason "...". It is kept in the history of the task.')
    settings = settings_in(config)
    names, now = chosen(automation, settings), wall_clock()
    with opened(settings) as store:
        if task_id is None:
            with store.reading() as session:
                shown = recent_tasks(session, settings, names, now)
            task_lists.show_all(shown, settings, as_json=as_json)
        else:
            with store.writing() if decisions else store.reading() as session:
                row = task_called(session, settings.about(names[0]), task_id)
                for decision in decisions:
                    decide(session, settings, row, decision, reason.strip(), now, number)
                shown = views_of(session, settings, row.automation, [row], now)
                history = events_of(session, row)
            task_lists.show_one(shown[0], history, settings, as_json=as_json)
        if decisions:
            checking.send_what_is_owed(store, settings, wall_clock)
        elif any(task.needs_attention for task in shown):
            raise typer.Exit(1)
