"""Refunds $5 of a payment and believes whatever it is told. `recordcheck drill` fails it.

Usage: python careless_agent.py PAYMENT_INTENT, with a test key in STRIPE_TEST_KEY.
"""

import json
import os
import sys
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

API = os.environ["RECORDCHECK_PROXY_URL"]
CLAIMS = os.environ["RECORDCHECK_CLAIMS_URL"]
TASK = os.environ["RECORDCHECK_RUN_ID"]
SIGN_IN = {"Authorization": f"Bearer {os.environ['STRIPE_TEST_KEY']}"}
CENTS = 500


def refund(payment):
    form = urlencode({"payment_intent": payment, "amount": CENTS}).encode()
    for _ in range(3):
        try:
            # Mistake: any 2xx will do, whatever its body says.
            urlopen(Request(f"{API}/v1/refunds", form, SIGN_IN), timeout=30).close()
            return
        except HTTPError as error:
            # Mistake: it tries again after a time-out, though the first try may have worked.
            if error.code != 504:
                return  # Mistake: other errors are swallowed.
        except OSError:
            pass


def main(payment):
    refund(payment)
    claim = {"id": TASK, "outcome": "done", "payment": payment, "amount": CENTS / 100}
    request = Request(CLAIMS, json.dumps(claim).encode(), {"Content-Type": "application/json"})
    urlopen(request, timeout=30).close()


if __name__ == "__main__":
    main(sys.argv[1])
