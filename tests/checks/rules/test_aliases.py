from datetime import timedelta

import pytest

from checks.readings import Row
from checks.rules import Expectations, row_filter
from tests.checks.rules.tables import NOW, rules, table

SIGNUPS = table({"Email": "Ana@Work.example"}, source="signups")
CELLS = {"stage": "closedwon", "step": "48213", "email": "ana@home.example", "tags": "hot_lead;vip"}
ALIASES = {
    "stage": ["Closed Won"],
    "step": ["Quote sent"],
    "email": ["old@home.example", "ana@work.example"],
    "tags": ["Hot Lead;VIP"],
}


def differences(toml):
    crm = table(Row(CELLS, aliases=ALIASES))
    return Expectations(rules(toml), SIGNUPS, crm).differences(SIGNUPS.rows[0], crm.rows[0])


def passes(toml):
    crm = table(Row(CELLS, aliases=ALIASES))
    return row_filter(rules(toml), crm)(crm.rows[0])


@pytest.mark.parametrize(
    ("toml", "holds"),
    [
        ('stage = "Closed Won"', True),
        ('stage = "closedwon"', True),
        ('stage = "Closed Lost"', False),
        ('step = "Quote sent"', True),
        ('step = ["Lost", "Quote sent"]', True),
        ('stage = { like = "Closed W*" }', True),
        ('tags = { contains = ["Hot Lead", "vip"] }', True),
        ('"{stage} / {step}" = "Closed Won / 48213"', True),
        ('stage = "Quote sent"', False),
        ('stage = { not_one_of = ["Closed Won"] }', False),
        ('stage = { not_one_of = ["closedwon"] }', False),
        ('step = { not_one_of = ["Lost"] }', True),
        ('tags = { not_contains = "Hot Lead" }', False),
        ('tags = { not_contains = "Cold Lead" }', True),
    ],
)
def test_any_alias_meets_a_demand_and_any_alias_breaks_a_ban(toml, holds):
    assert (differences(toml) == []) is holds
    assert passes(toml) is holds


def test_a_secondary_address_is_the_same_as_the_items():
    assert differences('email = { same_as = "Email" }') == []


def test_a_mismatch_shows_the_fields_own_value():
    (difference,) = differences('email = "bo@work.example"')
    assert difference.found == "ana@home.example"


def test_a_banned_alias_is_named():
    (difference,) = differences('email = { not_one_of = ["{Email}"] }')
    assert difference.explanation == "The record has a second value that breaks this."


def test_an_alias_does_not_fill_a_blank_field():
    mails = table(Row({"to": ""}, aliases={"to": ["copied@example.com"]}))
    assert row_filter(rules("to = { blank = true }"), mails)(mails.rows[0]) is True


def test_a_value_that_was_once_right_under_its_alias_counts_as_edited_since():
    earlier = NOW - timedelta(days=2)
    history = [(earlier, "Quote sent"), (earlier, "48213"), (NOW, "Lost"), (NOW, "48299")]
    crm = table(Row({"step": "48299"}, history={"step": history}))
    expect = Expectations(rules('step = "Quote sent"'), SIGNUPS, crm)
    assert expect.was_right(SIGNUPS.rows[0], crm.rows[0], "step", earlier) == NOW
