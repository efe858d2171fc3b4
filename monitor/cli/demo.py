"""The first thing that anyone sees: a made-up business, checked for real."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.terminal import progress
from monitor.errors import Refusal


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to put its files.")] = Path(
        "recordcheck-demo"
    ),
) -> None:
    """Check a made-up business. Needs no account.

    Example: recordcheck demo
    """
    import gc

    # It is over in seconds, and loading the libraries is much quicker without collections.
    gc.disable()
    from monitor.cli.views.tour import show
    from monitor.clock import wall_clock
    from monitor.demo.building import build

    folder = folder.expanduser().absolute()
    try:
        with progress("Living through the shop's past weeks"):
            built = build(folder, wall_clock())
    except OSError as error:
        raise Refusal(
            f"The demo cannot write {error.filename or folder} ({error.strerror}). "
            "Close that file if it is open in another program, or name another folder."
        ) from None
    show(built)
