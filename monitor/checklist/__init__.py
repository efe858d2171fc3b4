"""A one-page sheet for checking an automation by hand, made from its settings."""

from monitor.checklist.printing import as_html, as_text
from monitor.checklist.sheet import sheet_for

__all__ = ["as_html", "as_text", "sheet_for"]
