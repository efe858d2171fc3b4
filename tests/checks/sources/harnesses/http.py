from contextlib import contextmanager

from tests.checks.sources.harnesses import SECRET, StandInHarness, emails
from tests.standins.json_apis import People


class HttpHarness(StandInHarness):
    type = "http"

    def settings(self):
        people = f"{self.standin.url}/people"
        return {"url": people, "key_url": people + "/{email}", "token": SECRET}

    def hold(self, count):
        keys = emails(count)
        self.standin.records = [{"id": at, "email": key} for at, key in enumerate(keys, 1)]
        return keys


@contextmanager
def harness(tmp_path):
    with People(SECRET) as standin:
        yield HttpHarness(standin)
