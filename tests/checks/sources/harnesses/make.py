from contextlib import contextmanager

from tests.checks.sources.harnesses import SECRET, StandInHarness
from tests.standins.make import MakeStandIn, log_entry


class MakeHarness(StandInHarness):
    type = "make"
    key_column = "id"
    absent_key = "no-such-run"

    def settings(self):
        return {"url": f"{self.standin.url}/123/scenarios/456/edit", "token": SECRET}

    def hold(self, count):
        self.standin.log = [log_entry(f"run{number}", self.now) for number in range(count)]
        return [entry["id"] for entry in self.standin.log]


@contextmanager
def harness(tmp_path):
    with MakeStandIn(token=SECRET) as standin:
        yield MakeHarness(standin)
