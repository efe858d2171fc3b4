"""What a service runs: this very Python, on this very checks.toml."""

import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from checks.words import listed
from monitor.errors import Refusal
from monitor.settings.load import read_document
from monitor.settings.variables import Variables


@dataclass(frozen=True, slots=True)
class Job:
    config: Path
    # Not resolved: a virtual environment's Python is a link, whose target lacks our packages.
    python: Path = Path(sys.executable)

    def __post_init__(self) -> None:
        for path in (self.config, self.python):
            if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", str(path)):
                raise Refusal(
                    f"The path {str(path)!a} holds a line break or another character that a "
                    "service cannot take. Rename that folder."
                )

    @property
    def folder(self) -> Path:
        return self.config.parent

    @property
    def owner(self) -> str:
        """Run as root, a system service would leave files that the owner's commands cannot open."""
        if sys.platform != "win32":
            with suppress(KeyError):  # A user may have a number and no name.
                return self.config.owner()
        return str(self.config.stat().st_uid)

    def command(self, *module: str) -> list[str]:
        # Without -P, a folder called "checks" beside checks.toml could be taken for our package.
        python = [str(self.python), "-P", "-m", *(module or ["monitor"])]
        return [*python, "run", "--config", str(self.config)]


def left_behind(config: Path) -> str | None:
    """A warning, if the settings lean on what only this terminal knows."""
    variables = Variables(config.absolute().parent)
    variables.fill(read_document(config))
    if not variables.from_shell:
        return None
    names = listed(f"${{{name}}}" for name in variables.from_shell)
    return (
        f"This terminal's environment gives {names}, and a service will not see that. Put each in "
        f"{config.absolute().with_name('.env')}, as a line such as {variables.from_shell[0]}=…"
    )
