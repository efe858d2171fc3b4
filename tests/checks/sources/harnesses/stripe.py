from contextlib import contextmanager

from tests.checks.sources.harnesses import SECRET, StandInHarness, emails
from tests.standins.stripe import StripeStandIn, error


class StripeHarness(StandInHarness):
    type = "stripe"
    refusal = error(401, f"Invalid API Key provided: {SECRET}")
    rate_limit = error(429, "Too many requests.", "rate_limit")

    def settings(self):
        return {"object": "customers", "token": SECRET, "api_url": self.standin.url}

    def hold(self, count):
        keys = emails(count)
        for key in keys:
            self.standin.add("customers", email=key)
        return keys


@contextmanager
def harness(tmp_path):
    with StripeStandIn(token=SECRET) as standin:
        yield StripeHarness(standin)
