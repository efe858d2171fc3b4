"""A thread for each piece of slow work, so that a hanging source or channel delays no other."""

import logging
import threading
import time
from collections.abc import Callable

log = logging.getLogger(__name__)

# In seconds of the monotonic clock, so that work which the computer slept through is not stuck.
REST_AFTER_CRASH = 10
STUCK_AFTER = 3_600


class Workers:
    def __init__(self, on_finish: Callable[[], None]) -> None:
        self._on_finish = on_finish
        self._busy: dict[str, tuple[threading.Thread, float]] = {}
        self._crashed: dict[str, float] = {}

    def start(self, name: str, work: Callable[[], object]) -> None:
        """Unless it is already under way, or has only just crashed."""
        now, crashed = time.monotonic(), self._crashed.get(name)
        if name in self._busy or (crashed and now - crashed < REST_AFTER_CRASH):
            return
        thread = threading.Thread(target=self._do, args=(name, work), name=name, daemon=True)
        self._busy[name] = (thread, now)
        thread.start()

    def is_busy(self, name: str) -> bool:
        return name in self._busy

    def in_trouble(self) -> list[str]:
        """The work that keeps crashing, or never ends."""
        now = time.monotonic()
        crashing = [
            name for name, at in list(self._crashed.items()) if now - at < 3 * REST_AFTER_CRASH
        ]
        stuck = [name for name, (_, at) in list(self._busy.items()) if now - at > STUCK_AFTER]
        return crashing + stuck

    def wait(self, seconds: float) -> None:
        """Whatever is cut off after that is in the database, and is taken up at the next start."""
        end = time.monotonic() + seconds
        for thread, _ in list(self._busy.values()):
            thread.join(max(end - time.monotonic(), 0))

    def _do(self, name: str, work: Callable[[], object]) -> None:
        try:
            work()
            self._crashed.pop(name, None)
        except Exception:
            log.exception("recordcheck ran into an error in %s, and will try again.", name)
            self._crashed[name] = time.monotonic()
        finally:
            del self._busy[name]
            self._on_finish()
