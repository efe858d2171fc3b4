from contextlib import contextmanager

from tests.checks.sources.harnesses import SECRET
from tests.checks.sources.harnesses.google_sheet import GoogleHarness
from tests.standins.google import GoogleStandIn


class DriveHarness(GoogleHarness):
    type = "google_drive"
    key_column = "name"
    absent_key = "absent.pdf"

    def settings(self):
        return {"url": self.standin.folder_url, **self.account}

    def hold(self, count):
        names = [f"Invoice {number}.pdf" for number in range(count)]
        for name in names:
            self.standin.add_file(name)
        return names


@contextmanager
def harness(tmp_path):
    with GoogleStandIn(access_token=SECRET) as standin:
        yield DriveHarness(standin, tmp_path)
