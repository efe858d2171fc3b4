import pytest

from tests.monitor.pages.office import Office


@pytest.fixture
def office(world):
    return Office(world)
