"""A service's replies as models, so that an odd one is an error in an owner's words."""

from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from checks.readings import CannotCheck
from checks.sources.api import Api


class Reply(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, defer_build=True, coerce_numbers_to_str=True
    )


class Identified(Reply):
    id: str


R = TypeVar("R", bound=Reply)


def understood(shape: type[R], data: object, service: str) -> R:
    try:
        return shape.model_validate(data)
    except ValidationError:
        raise CannotCheck(
            f"{service} answered in a form that we do not know. Check the source's address."
        ) from None


def shaped(shape: type[R], api: Api, response: httpx.Response) -> R:
    """A reply of any other shape must not pass for an empty list."""
    return understood(shape, api.parse(response), api.service)


def refusal_in(response: httpx.Response) -> dict[str, Any]:
    """The object in a refusal, or an empty one when a gateway answered instead."""
    try:
        body = response.json()
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}
