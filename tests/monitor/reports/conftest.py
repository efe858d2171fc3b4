import pytest

from tests.monitor.reports.shop import Shop


@pytest.fixture
def shop(world):
    return Shop(world)
