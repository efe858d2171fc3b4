"""The owner's rules: which rows count, how a record is found, and what it must hold."""

from checks.rules.columns import find_column
from checks.rules.expectations import Difference, Expectations, row_filter
from checks.rules.keys import ItemKeys, RecordIndex
from checks.rules.model import Match, Rule, Rules, columns_of, item_columns_of

__all__ = [
    "Difference",
    "Expectations",
    "ItemKeys",
    "Match",
    "RecordIndex",
    "Rule",
    "Rules",
    "columns_of",
    "find_column",
    "item_columns_of",
    "row_filter",
]
