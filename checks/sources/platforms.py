"""What n8n and Make share: their rows are runs, and each poll goes on from a bookmark."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from checks.sources.source import Source

BookmarkT = TypeVar("BookmarkT", bound=BaseModel)


class Platform(Source):
    keeps_runs = True

    @property
    def own_time_column(self) -> str:
        return "time"


def read_bookmark(shape: type[BookmarkT], text: str) -> BookmarkT | None:
    """None before the first poll, and for a bookmark that another kind of source left."""
    try:
        return shape.model_validate_json(text)
    except ValidationError:
        return None
