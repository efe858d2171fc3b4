"""checks.toml: reading it, and telling the owner everything that is wrong with it."""

from monitor.settings.columns import column_problems
from monitor.settings.load import load_settings
from monitor.settings.model import Automation, Settings
from monitor.settings.problems import Problem, SettingsError
from monitor.settings.schema import settings_schema
from monitor.settings.secrets import secrets_of

__all__ = [
    "Automation",
    "Problem",
    "Settings",
    "SettingsError",
    "column_problems",
    "load_settings",
    "secrets_of",
    "settings_schema",
]
