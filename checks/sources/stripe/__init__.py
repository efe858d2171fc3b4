"""Stripe's refunds, charges, payment intents, invoices and customers."""

from checks.sources.stripe.source import Stripe

__all__ = ["Stripe"]
