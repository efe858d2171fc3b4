"""What every service manager has in common: one file, and a program that is told about it."""

import os
import re
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, NamedTuple

from monitor.errors import Refusal
from monitor.service.job import Job

SECONDS_TO_ANSWER = 120
DESCRIPTION = "recordcheck watches your automations"


class Answer(NamedTuple):
    worked: bool
    text: str


class Manager(ABC):
    title: ClassVar[str]
    encoding: ClassVar[str] = "utf-8"

    def __init__(self, name: str, system: bool | None = None) -> None:
        """A `system` service belongs to the whole computer. Left out, it is one if we may."""
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
            raise Refusal("--name takes letters, digits and hyphens, such as recordcheck-shop.")
        self.name = name
        self.system = _is_administrator() if system is None else system

    @property
    @abstractmethod
    def file(self) -> Path:
        """Where the definition is kept."""

    @property
    @abstractmethod
    def log(self) -> str:
        """The log's file, or the command that shows it."""

    @abstractmethod
    def definition(self, job: Job) -> str: ...

    @abstractmethod
    def spelled(self, config: Path) -> str:
        """The path, as it stands in a definition."""

    @abstractmethod
    def knock(self) -> Answer:
        """Ask something harmless, to see whether the manager is there."""

    @abstractmethod
    def start(self, job: Job) -> list[str]:
        """Start it afresh from `file`, now and after each reboot. Gives any warnings."""

    @abstractmethod
    def stop(self) -> None:
        """Stop it, now and for good."""

    @abstractmethod
    def is_running(self) -> bool | None:
        """None when the manager's answer does not say."""

    @property
    def is_installed(self) -> bool:
        return self.file.exists()

    def watches(self, config: Path) -> bool:
        return self.spelled(config) in self.file.read_text(self.encoding, errors="replace")

    def install(self, job: Job) -> list[str]:
        self.require()
        was_installed = self.is_installed
        if was_installed and not self.watches(job.config):
            raise Refusal(
                f'The service "{self.name}" already watches another checks.toml, as {self.file} '
                "shows. To replace it, first run: recordcheck service uninstall. To have both, "
                f"give this one a name: recordcheck service install --name {self.name}-2"
            )
        definition = self.definition(job)
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.write_text(definition, self.encoding)
        except OSError as error:
            raise self._may_not(error) from None
        try:
            return self.start(job)
        except Refusal:
            if not was_installed:
                with suppress(Refusal):
                    self.stop()
                self.file.unlink()
            raise

    def uninstall(self) -> None:
        self.require()
        self.stop()
        try:
            self.file.unlink()
        except OSError as error:
            raise self._may_not(error) from None

    def insist(self, *command: str) -> None:
        if not (answer := ask(*command)).worked:
            raise Refusal(f"{self.title} refused `{' '.join(command)}`. It said: {answer.text}")

    def require(self) -> None:
        if not (answer := self.knock()).worked:
            raise Refusal(
                f"No service manager is there to use: {self.title} does not answer "
                f"({answer.text}). Nothing was changed. Have whatever starts programs on this "
                "computer run `recordcheck run`, or have a scheduler such as cron run "
                "`recordcheck check --due` every few minutes."
            )

    def _may_not(self, error: OSError) -> Refusal:
        return Refusal(
            f"{self.file} could not be changed ({error.strerror}). Run this as an administrator, "
            "or add --user for a service of your own."
        )


def ask(program: str, *arguments: str) -> Answer:
    found = shutil.which(program)
    if found is None:
        return Answer(False, f"there is no program called {program}")
    try:
        done = subprocess.run(
            [found, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="oem" if sys.platform == "win32" else "utf-8",
            errors="replace",
            timeout=SECONDS_TO_ANSWER,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Answer(False, str(error))
    return Answer(done.returncode == 0, " ".join(done.stdout.split()))


def user_id() -> int | None:
    if sys.platform == "win32":
        return None
    return os.geteuid()


def _is_administrator() -> bool:
    if sys.platform == "win32":
        import ctypes

        return bool(ctypes.windll.shell32.IsUserAnAdmin())
    return user_id() == 0
