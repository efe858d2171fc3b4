from contextlib import contextmanager

from tests.checks.sources.harnesses import SECRET, StandInHarness, emails
from tests.standins.google import RATE_LIMIT, GoogleStandIn


class GoogleHarness(StandInHarness):
    rate_limit = RATE_LIMIT

    def __init__(self, standin, folder):
        super().__init__(standin)
        self.account = {"credentials": standin.write_key_file(folder), "api_url": standin.url}

    def refuse(self):
        self.standin.shared = False

    def limit_rate_once(self):
        self.standin.faults += [None, self.rate_limit]  # the first call is for a token


class SheetHarness(GoogleHarness):
    type = "google_sheet"

    def settings(self):
        return {"url": self.standin.sheet_url, **self.account}

    def hold(self, count):
        keys = emails(count)
        self.standin.tabs[0].rows = [["email", "name"], *([key, "Ana"] for key in keys)]
        return keys


@contextmanager
def harness(tmp_path):
    with GoogleStandIn(access_token=SECRET) as standin:
        yield SheetHarness(standin, tmp_path)
