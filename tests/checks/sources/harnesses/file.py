from contextlib import contextmanager

from tests.checks.sources.harnesses import Harness, emails
from tests.checks.sources.saving import save

NO_SERVICE = dict.fromkeys(["limit_rate", "limit_rate_once", "hang"], "No service is asked.")


class FileHarness(Harness):
    type = "file"
    cannot = NO_SERVICE

    def __init__(self, path):
        self.path = path

    def settings(self):
        return {"path": self.path}

    def hold(self, count):
        keys = emails(count)
        save(self.path, "email,name\n" + "".join(f"{key},Ana\n" for key in keys))
        return keys

    def refuse(self):
        self.path.unlink()

    def cut_short(self):
        save(self.path, self.path.read_bytes()[:-10])


@contextmanager
def harness(tmp_path):
    yield FileHarness(tmp_path / "people.csv")
