"""The sheet as plain text, and as a page."""

from collections.abc import Iterator
from importlib.resources import files
from textwrap import wrap

from monitor.checklist.sheet import ITEMS, Part, Sheet

WIDTH = 96
BOX = "[ ]"
SIGNATURE = "Checked by ______________________   Week of ______________"


def as_text(sheet: Sheet) -> str:
    lines = [sheet.title, *_wrapped(sheet.promise, WIDTH), SIGNATURE]
    for part in sheet.parts:
        lines += ["", part.heading, *_lines_of(part)]
    return "\n".join([*lines, "", *_wrapped(sheet.closing, WIDTH)])


def as_html(sheet: Sheet) -> str:
    from jinja2 import Environment

    source = files(__package__).joinpath("sheet.html").read_text(encoding="utf-8")
    page = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)
    return page.render(sheet=sheet, signature=SIGNATURE, items=ITEMS)


def _lines_of(part: Part) -> Iterator[str]:
    for number, step in enumerate(part.steps, 1):
        yield from _wrapped(step, WIDTH, f"  {number}. ")
    if part.boxes == ITEMS:
        yield "     " + " ".join(f"{item} {'_' * 15}" for item in ITEMS)
    boxes = " ".join([BOX] * len(part.boxes))
    room = WIDTH - len(boxes) - 2
    yield " ".join(each.center(len(BOX)) for each in part.boxes).rjust(WIDTH).rstrip()
    for tick in part.ticks:
        first, *rest = _wrapped(tick.text, room, "  ") or [""]
        yield f"{first.ljust(room)}  {boxes}"
        yield from rest
        if tick.still_right:
            yield from _wrapped(f"Still right: {tick.still_right}.", WIDTH, "      ")
        if tick.nearly_right:
            yield from _wrapped(f"Nearly right, so wrong: {tick.nearly_right}.", WIDTH, "      ")


def _wrapped(text: str, width: int, opening: str = "") -> list[str]:
    return wrap(
        text,
        width,
        initial_indent=opening,
        subsequent_indent=" " * len(opening),
        break_long_words=False,
        break_on_hyphens=False,
    )
