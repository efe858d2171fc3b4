"""What each kind of Stripe object holds, and its fields as an owner reads them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any


@dataclass(frozen=True)
class Kind:
    columns: str
    """The columns that it always has, with spaces between. Others are added as they are seen."""
    filters: tuple[str, ...]
    """What its list can be narrowed by, narrowest first."""
    searchable: tuple[str, ...] | None
    """What a search can find it by, besides metadata. None where there is no search."""
    page: str
    """Its page in the dashboard."""


def _address(field: str) -> str:
    parts = ("line1", "line2", "city", "state", "postal_code", "country")
    return " ".join(f"{field}.{part}" for part in parts)


KINDS = {
    "refunds": Kind(
        "id created amount currency status payment_intent charge customer reason failure_reason "
        "pending_reason description receipt_number",
        filters=("payment_intent", "charge"),
        searchable=None,
        page="payments",
    ),
    "charges": Kind(
        "id created amount currency status payment_intent customer description paid captured "
        "amount_captured refunded amount_refunded disputed failure_code failure_message "
        "receipt_email receipt_number billing_details.name billing_details.email "
        f"billing_details.phone {_address('billing_details.address')}",
        filters=("payment_intent", "customer"),
        searchable=(),
        page="payments",
    ),
    "payment_intents": Kind(
        "id created amount currency status amount_received amount_capturable customer description "
        "latest_charge receipt_email canceled_at cancellation_reason last_payment_error.code "
        f"shipping.name {_address('shipping.address')}",
        filters=("customer",),
        searchable=(),
        page="payments",
    ),
    "invoices": Kind(
        "id created number total currency status subtotal amount_due amount_paid amount_remaining "
        "customer customer_email customer_name description due_date subscription "
        "status_transitions.finalized_at status_transitions.paid_at",
        filters=("subscription", "customer"),
        searchable=("number",),
        page="invoices",
    ),
    "customers": Kind(
        "id created email name phone description balance currency delinquent "
        + _address("address"),
        filters=("email",),
        searchable=("email", "name", "phone"),
        page="customers",
    ),
}

# Stripe's own table and not ISO 4217: it sends ISK, UGX, HUF and TWD in hundredths.
_DECIMALS = {
    **dict.fromkeys(("bif", "clp", "djf", "gnf", "jpy", "kmf", "krw", "mga"), 0),
    **dict.fromkeys(("pyg", "rwf", "vnd", "vuv", "xaf", "xof", "xpf"), 0),
    **dict.fromkeys(("bhd", "jod", "kwd", "omr", "tnd"), 3),
}
_AMOUNT = re.compile(r"(^|_)(amount|balance|total|subtotal)(_|$)(?!count)")
_TIME = re.compile(r"created|.*_at|due_date|period_(start|end)|next_payment_attempt")
_SECRETS = ("client_secret", "confirmation_secret")


def in_owners_units(fields: Mapping[str, Any], currency: str = "") -> dict[str, Any]:
    """Amounts in major units, times in ISO 8601, and nothing that could confirm a payment."""
    currency = str(fields.get("currency") or fields.get("presentment_currency") or currency)
    return {
        name: value if name == "metadata" else _converted(name, value, currency)
        for name, value in fields.items()
        if name not in _SECRETS
    }


def _converted(name: str, value: Any, currency: str) -> Any:
    if isinstance(value, dict):
        return in_owners_units(value, currency)
    if isinstance(value, list):
        return [_converted(name, one, currency) for one in value]
    if type(value) is int and _AMOUNT.search(name):
        return f"{Decimal(value).scaleb(-_DECIMALS.get(currency.lower(), 2)):f}"
    if type(value) is int and _TIME.fullmatch(name) and 0 <= value < 10**10:
        return datetime.fromtimestamp(value, UTC).isoformat().replace("+00:00", "Z")
    return value


def came_to_nothing(fields: Mapping[str, Any]) -> bool:
    """Failed or called off, so that a second try is no duplicate; or a refund of Stripe's own."""
    status = fields.get("status")
    return (
        status in ("failed", "canceled", "void")
        or (status == "requires_payment_method" and bool(fields.get("last_payment_error")))
        or fields.get("reason") == "expired_uncaptured_charge"
    )
