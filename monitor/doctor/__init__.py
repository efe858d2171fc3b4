"""Tries everything that checks.toml names. It stores no result and changes no verdict."""

from monitor.doctor.examination import Examination, examine

__all__ = ["Examination", "examine"]
