"""A platform's replies as models, so that an odd one is an error in an owner's words."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from checks.readings import CannotCheck


class Reply(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, defer_build=True, coerce_numbers_to_str=True
    )


R = TypeVar("R", bound=Reply)


def understood(shape: type[R], data: object, service: str) -> R:
    try:
        return shape.model_validate(data)
    except ValidationError:
        raise CannotCheck(
            f"{service} answered in a form that we do not know. Check the source's address."
        ) from None
