from dataclasses import replace

import pytest

from checks.readings import CannotCheck
from checks.rules import Expectations, ItemKeys, RecordIndex, find_column
from tests.checks.rules.tables import column, match, rules, table

SHEET = table({"Email Address ": "a", "What’s your name?": "b", "Date": "c"}, source="signups")


def test_case_spaces_and_curly_quotes_do_not_count():
    assert find_column("emailaddress", SHEET) == "Email Address "
    assert find_column("What's your name?", SHEET) == "What’s your name?"


@pytest.mark.parametrize("name", ["Emial Address", "Email"])
def test_an_unknown_column_names_the_source_the_nearest_and_those_there_are(name):
    with pytest.raises(CannotCheck, match=r'"signups".*mean "Email Address ".*and "Date"'):
        find_column(name, SHEET)


def test_only_a_few_of_many_columns_are_listed():
    with pytest.raises(CannotCheck, match="and 72 more"):
        find_column("Total", table({f"c{n}": "" for n in range(80)}))


def test_two_headings_that_differ_only_in_case_need_the_exact_spelling():
    both = table({"Email": "a", "email": "b"})
    assert find_column("email", both) == "email"
    with pytest.raises(CannotCheck, match="spell it exactly"):
        find_column("EMAIL", both)


def test_a_column_absent_from_every_row_of_an_open_source_cannot_be_checked():
    with pytest.raises(CannotCheck, match="renamed, or be empty in every row"):
        find_column("Phone", column("Name", "Ana", open_columns=True))


def test_an_open_source_with_no_rows_takes_any_name():
    assert find_column("Phone", replace(SHEET, rows=[], open_columns=True)) == "Phone"


def test_rules_written_backwards_are_called_so():
    record = column("email", "a")
    with pytest.raises(CannotCheck, match="backwards"):
        ItemKeys(match('"Email Address" = "email"'), SHEET)
    with pytest.raises(CannotCheck, match="backwards"):
        RecordIndex(match('"Email Address" = "email"'), SHEET, record)
    with pytest.raises(CannotCheck, match="backwards"):
        Expectations(rules('"Email Address" = { same_as = "email" }'), SHEET, record)


def test_a_misspelt_part_of_a_date_lists_the_parts():
    with pytest.raises(CannotCheck, match="year, quarter"):
        Expectations(rules('a = "{Date:yeer}"'), SHEET, column("a", ""))
