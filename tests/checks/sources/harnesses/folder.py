import shutil
from contextlib import contextmanager

from tests.checks.sources.harnesses import Harness
from tests.checks.sources.harnesses.file import NO_SERVICE


class FolderHarness(Harness):
    type = "folder"
    key_column = "name"
    absent_key = "nothing.pdf"
    cannot = {**NO_SERVICE, "cut_short": "A folder is listed in one go."}

    def __init__(self, path):
        self.path = path

    def settings(self):
        return {"path": self.path}

    def hold(self, count):
        self.path.mkdir()
        names = [f"invoice-{number}.pdf" for number in range(count)]
        for name in names:
            (self.path / name).touch()
        return names

    def refuse(self):
        shutil.rmtree(self.path)


@contextmanager
def harness(tmp_path):
    yield FolderHarness(tmp_path / "invoices")
