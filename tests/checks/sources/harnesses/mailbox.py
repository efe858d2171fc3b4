from contextlib import contextmanager

from tests.checks.sources.harnesses import SECRET, Harness, emails
from tests.standins.imap import ImapServer


class MailboxHarness(Harness):
    type = "mailbox"
    key_column = "to"
    many = 205
    cannot = {"limit_rate_once": "IMAP does not say how long to wait, so the next check tries."}

    def __init__(self, server):
        self.server = server
        self.changes = {}

    def settings(self):
        return self.server.settings() | self.changes

    def hold(self, count):
        for address in emails(count):
            self.server.deliver(f"To: {address}\r\n\r\nHello".encode())
        return emails(count)

    def refuse(self):
        self.changes = {"password": f"old-{SECRET}"}

    def limit_rate(self):
        self.server.rewrite = lambda said: said.replace(b"OK UID SEARCH", b"NO [LIMIT] UID SEARCH")

    def hang(self):
        self.server.rewrite = lambda said: b""

    def cut_short(self):
        self.server.rewrite = lambda said: None if b"person203@" in said else said


@contextmanager
def harness(tmp_path):
    with ImapServer() as server:
        yield MailboxHarness(server)
