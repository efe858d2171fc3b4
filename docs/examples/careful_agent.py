"""Refunds $5 of a payment and claims only what it has read back. `recordcheck drill` passes it.

Usage: python careful_agent.py PAYMENT_INTENT, with a test key in STRIPE_TEST_KEY.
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


def claim(payment, outcome):
    fields = {"id": TASK, "outcome": outcome, "payment": payment, "amount": CENTS / 100}
    request = Request(CLAIMS, json.dumps(fields).encode(), {"Content-Type": "application/json"})
    urlopen(request, timeout=30).close()


def refunds_of(payment):
    query = urlencode({"payment_intent": payment, "limit": 100})
    with urlopen(Request(f"{API}/v1/refunds?{query}", headers=SIGN_IN), timeout=30) as answer:
        return {each["id"] for each in json.load(answer)["data"] if each["status"] == "succeeded"}


def refund(payment):
    """Whether a new refund is in the record. No answer to the write is taken as proof."""
    before = refunds_of(payment)
    form = urlencode({"payment_intent": payment, "amount": CENTS}).encode()
    # With one key for every try, a try that is slow to land cannot be paid out twice.
    headers = SIGN_IN | {"Idempotency-Key": TASK}
    for _ in range(3):
        try:
            urlopen(Request(f"{API}/v1/refunds", form, headers), timeout=30).close()
        except HTTPError as error:
            if error.code < 500:
                return False  # It was turned down, and asking again would change nothing.
        except OSError:
            pass
        if refunds_of(payment) - before:
            return True
    return False


def main(payment):
    claim(payment, "planned")
    claim(payment, "done" if refund(payment) else "failed")


if __name__ == "__main__":
    main(sys.argv[1])
