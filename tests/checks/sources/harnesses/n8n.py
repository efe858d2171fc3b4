from contextlib import contextmanager

from tests.checks.sources.harnesses import SECRET, StandInHarness
from tests.standins.n8n import WORKFLOW, N8nStandIn, execution


class N8nHarness(StandInHarness):
    type = "n8n"
    key_column = "id"
    absent_key = "999999"

    def settings(self):
        return {"url": self.standin.url, "token": SECRET, "workflow": WORKFLOW}

    def hold(self, count):
        self.standin.hold(*(execution(id + 1, self.now) for id in range(count)))
        return list(self.standin.executions)


@contextmanager
def harness(tmp_path):
    with N8nStandIn(token=SECRET) as standin:
        yield N8nHarness(standin)
