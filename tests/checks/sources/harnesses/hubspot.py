from contextlib import contextmanager

from tests.checks.sources.harnesses import SECRET, StandInHarness, emails
from tests.standins.hubspot import HubSpotStandIn, error, rate_limit


class HubSpotHarness(StandInHarness):
    type = "hubspot"
    refusal = error(401, "INVALID_AUTHENTICATION")
    rate_limit = rate_limit("TEN_SECONDLY_ROLLING")

    def settings(self):
        return {"object": "contacts", "token": SECRET, "api_url": self.standin.url}

    def hold(self, count):
        keys = emails(count)
        for key in keys:
            self.standin.add(email=key)
        return keys


@contextmanager
def harness(tmp_path):
    with HubSpotStandIn(token=SECRET) as standin:
        yield HubSpotHarness(standin)
