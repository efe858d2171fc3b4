"""The commands that do the watching: check, run and exec."""

import gc
from typing import Annotated

import typer

from monitor.cli.options import (
    DEFAULT_CONFIG,
    AnyAutomation,
    AsJson,
    Config,
    OneAutomation,
    chosen,
    opened,
    settings_in,
)
from monitor.cli.terminal import complain, progress, say, say_json
from monitor.errors import Refusal


def check(
    automation: AnyAutomation = None,
    sample: Annotated[
        str | None, typer.Option(metavar="N|all", help="Draw this many items, this once.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Repeat the same draw.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Sample recent items afresh; store and send nothing.")
    ] = False,
    due: Annotated[
        bool, typer.Option("--due", help="Do only what is due, for use without the daemon.")
    ] = False,
    as_json: AsJson = False,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Check now, and send any alerts that are owed.

    Example: recordcheck check tag-leads --sample all --dry-run
    """
    from checks.spot_checks.settings import parse_sample
    from monitor import checking, health
    from monitor.adoption import adopt
    from monitor.cli.views import standing as view
    from monitor.cli.views.sending import sending_in_words
    from monitor.clock import wall_clock
    from monitor.spot_checks.looking import Order
    from monitor.standing import standing

    gc.disable()  # This process ends too soon for any garbage to matter.
    if due and (dry_run or sample or seed is not None):
        raise Refusal("--due follows checks.toml, so leave out --sample, --seed and --dry-run.")
    try:
        order = Order(parse_sample(sample) if sample is not None else None, seed)
    except ValueError as error:
        raise Refusal(f"--sample: {error}") from None
    settings = settings_in(config)
    names, now = chosen(automation, settings), wall_clock()
    with checking.scratch_store(settings) if dry_run else opened(settings) as store:
        adopt(store, settings, now, retrying=not due)
        with progress("Checking"):
            if due:
                results = checking.check_due(store, settings, now, names if automation else None)
            else:
                wanted = names if automation else checking.unpaused(store, settings, now)
                results = checking.check_now(store, settings, wanted, order, now)
            if not dry_run:
                checking.send_what_is_owed(store, settings, wall_clock)
        with store.reading() as session:
            items = checking.items_to_show(session, settings, names, results)
            current = standing(session, settings, now, names, items)
            is_healthy = health.delivery_fault(session, now) is None
            sending = sending_in_words(session, settings, current, now, wall_clock())
    if due and is_healthy:
        health.ping_watchdog(settings)
    if as_json:
        say_json(view.as_json(current, results))
    else:
        view.show(current, settings, names, results)
        if dry_run:
            say("This was a dry run: nothing was stored or sent.")
        elif sending:
            say("\n".join(sending))
    raise typer.Exit(view.exit_status(current))


def run(config: Config = DEFAULT_CONFIG) -> None:
    """Keep watching until stopped. It takes pings, checks on schedule and sends alerts.

    Example: recordcheck run
    """
    import logging

    from monitor.daemon.process import run_daemon

    settings = settings_in(config)
    logging.getLogger("monitor").setLevel(logging.INFO)
    with opened(settings) as store:
        run_daemon(config.absolute(), settings, store)


def exec_(
    automation: OneAutomation,
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND", help="What to run.")],
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Run a command as one run of an automation. Its output and exit status are passed on.

    Example: recordcheck exec nightly-backup -- ./backup.sh --full
    """
    from uuid import uuid4

    from checks.heartbeats.payloads import read_ping
    from checks.runs import Signal
    from monitor import agenda, checking
    from monitor.cli.mishaps import explain
    from monitor.clock import wall_clock
    from monitor.heartbeats.wrapping import run_wrapped
    from monitor.secrets import without_secrets
    from monitor.store.absences import is_watching
    from monitor.store.runs import add_pings

    run_id = uuid4().hex[:8]

    def report(signal: Signal, output: str = "", status: int | None = None) -> bool:
        try:
            settings, now = settings_in(config), wall_clock()
            (name,) = chosen(automation, settings)
            text = without_secrets(output).encode()
            event = read_ping(signal, now, {"rid": run_id}, text, "text/plain", status)
            with opened(settings) as store:
                add_pings(store, [(name, event)], direct=True)
                with store.reading() as session:
                    alone = not is_watching(session, now)
                if alone and signal is not Signal.START:
                    agenda.judge(store, settings, now)
                    checking.send_what_is_owed(store, settings, wall_clock)
        except Exception as error:
            # The job matters more than our record of it, so it runs whatever is wrong with us.
            reason = str(error) if isinstance(error, Refusal) else explain(error)
            complain(f"recordcheck could not record this run. {reason}")
            return False
        return True

    is_recorded = report(Signal.START)
    status, output = run_wrapped(command)
    if is_recorded:
        report(*((Signal.FAIL, output) if status else (Signal.SUCCESS, "")), status)
    raise typer.Exit(status)
