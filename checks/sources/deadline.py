"""A time limit on a whole exchange, which a socket's time-out is not: a trickle resets that."""

from collections.abc import Callable
from concurrent.futures import Future
from datetime import timedelta
from threading import Thread
from typing import TypeVar

from checks.durations import duration_in_words

T = TypeVar("T")


def finish_within(limit: timedelta, work: Callable[[], T]) -> T:
    """Give what `work` returns, or raise TimeoutError. The caller closes what it was using."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    # Not an executor: Python waits for those at exit, however stuck they are.
    Thread(target=run, daemon=True).start()
    return outcome.result(limit.total_seconds())


def too_slow(limit: timedelta) -> str:
    return (
        f"did not answer within {duration_in_words(limit)}. "
        'If it is often this slow, give the source a longer "timeout".'
    )
