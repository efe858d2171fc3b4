"""One table of an Airtable base."""

from checks.sources.airtable.source import Airtable

__all__ = ["Airtable"]
