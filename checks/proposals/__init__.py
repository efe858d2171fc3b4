"""What to check, worked out from the real rows of both sides: by values first, names second."""

from checks.proposals.keys import Key
from checks.proposals.locales import locale_of_zone, locales_for
from checks.proposals.pairs import Pair
from checks.proposals.proposal import Proposal, measured, propose, propose_by
from checks.proposals.times import before_its_time, look_back_for, time_columns_of

__all__ = [
    "Key",
    "Pair",
    "Proposal",
    "before_its_time",
    "locale_of_zone",
    "locales_for",
    "look_back_for",
    "measured",
    "propose",
    "propose_by",
    "time_columns_of",
]
