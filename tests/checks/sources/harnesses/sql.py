from contextlib import ExitStack, contextmanager

from tests.checks.sources.harnesses import SECRET, Harness, emails
from tests.standins.postgres import new_database


class SqlHarness(Harness):
    type = "sql"
    many = 12_000
    cannot = {"limit_rate_once": "A database that is full is asked again at the next check."}

    def __init__(self, database, cleanup):
        self.database, self.cleanup = database, cleanup
        self.reads = {"table": "people"}

    def settings(self):
        return {"url": self.database.url, **self.reads}

    def hold(self, count):
        keys = emails(count)
        self.database.run("CREATE TABLE people (id serial, email text)")
        self.database.run("INSERT INTO people (email) SELECT unnest(%s::text[])", [keys])
        return keys

    def refuse(self):
        self.database.administer(f"ALTER ROLE {self.database.name} PASSWORD 'changed'")

    def limit_rate(self):
        self.database.administer(f"ALTER ROLE {self.database.name} CONNECTION LIMIT 0")

    def hang(self):
        holder = self.cleanup.enter_context(self.database.connect())
        holder.execute("BEGIN; LOCK TABLE people")

    def cut_short(self):
        ends_its_connection = f"id < {self.many - 1} OR pg_terminate_backend(pg_backend_pid())"
        self.reads = {"query": f"SELECT * FROM people WHERE {ends_its_connection}"}


@contextmanager
def harness(tmp_path):
    with ExitStack() as cleanup:
        yield SqlHarness(new_database(SECRET), cleanup)
