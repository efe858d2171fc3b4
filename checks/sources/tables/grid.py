"""A table out of a grid of text."""

from collections.abc import Iterable, Sequence

from checks.readings import Row


def table_from_grid(
    grid: Iterable[Sequence[str]],
    *,
    place: str,
    wanted: Sequence[str] = (),
    header_row: int | None = None,
) -> tuple[list[str], list[Row]]:
    lines = [(n, cells) for n, cells in enumerate(grid, 1) if any(c.strip() for c in cells)]
    filled = {n: sum(bool(c.strip()) for c in cells) for n, cells in lines[:30]}
    if not filled:
        return [], []
    top = header_row or next(n for n in filled if filled[n] * 2 > max(filled.values()))
    header = next(cells for n, cells in lines if n >= top)
    columns = [name.strip() or f"Column {at}" for at, name in enumerate(header, 1)]
    padding = [""] * len(columns)
    return columns, [
        Row(dict(zip(columns, [*cells, *padding], strict=False)), n) for n, cells in lines if n > top
    ]
