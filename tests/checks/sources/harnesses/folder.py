import os
import shutil
from contextlib import contextmanager

import pytest

from tests.checks.sources.harnesses import Harness
from tests.checks.sources.harnesses.file import NO_SERVICE


class FolderHarness(Harness):
    type = "folder"
    key_column = "name"
    absent_key = "nothing.pdf"
    cannot = NO_SERVICE

    def __init__(self, path, patch):
        self.path, self.patch = path, patch

    def settings(self):
        return {"path": self.path, "subfolders": True}

    def hold(self, count):
        self.path.mkdir()
        names = [f"invoice-{number}.pdf" for number in range(count)]
        for name in names:
            (self.path / name).touch()
        return names

    def refuse(self):
        shutil.rmtree(self.path)

    def cut_short(self):
        """Permissions do not stop root, so the refusal of a subfolder is put in by hand."""
        closed, scandir = self.path / "Q4", os.scandir
        closed.mkdir()

        def guarded(path):
            if path == closed:
                raise PermissionError(13, "Permission denied")
            return scandir(path)

        self.patch.setattr(os, "scandir", guarded)


@contextmanager
def harness(tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        yield FolderHarness(tmp_path / "invoices", patch)
