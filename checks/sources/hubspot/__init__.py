"""HubSpot's contacts, companies, deals and tickets."""

from checks.sources.hubspot.source import HubSpot

__all__ = ["HubSpot"]
