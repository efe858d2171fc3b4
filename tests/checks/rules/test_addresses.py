import pytest

from checks.rules import Expectations, RecordIndex
from tests.checks.rules.tables import column, match, rules

ITEMS = column("Email", "ana@x.com", source="signups")
TEXTS = [
    ("ana@x.com", True),
    ("Ana <ANA@x.com>, bo@x.com", True),
    ("Write to 'ana@x.com'. Thanks", True),
    ("Sent to ana@x.com.", True),
    ("mailto:ana@x.com?subject=Hi", True),
    ("jo.ana@x.com and ana@x.com", True),
    ("ana@x.com.pdf", True),
    ("Quote ana@x.com-2026.docx", True),
    ("jo.ana@x.com", False),
    ("jo_ana@x.com", False),
    ("jo-ana@x.com", False),
    ("jo+ana@x.com", False),
    ("d'ana@x.com", False),
    ("2ana@x.com", False),
    ("ana@x.com.au", False),
    ("ana@x.com-mail.org", False),
    ("ana@x.community", False),
]
RULES = ['notes = { contains = "{Email}" }', 'notes = { like = "*{Email}*" }']


def holds(toml, text):
    record = column("notes", text)
    return not Expectations(rules(toml), ITEMS, record).differences(ITEMS.rows[0], record.rows[0])


@pytest.mark.parametrize("toml", RULES)
@pytest.mark.parametrize(("text", "is_hers"), TEXTS)
def test_an_address_is_found_only_where_it_stands_whole(toml, text, is_hers):
    index = RecordIndex(match(toml), ITEMS, column("notes", text))
    assert bool(index.matches(ITEMS.rows[0])) is is_hers
    assert holds(toml, text) is is_hers


@pytest.mark.parametrize(
    ("toml", "right", "wrong"),
    [
        ('{ contains = "{Email}", as = "exact" }', "to ana@x.com", "to jo.ana@x.com"),
        ('{ contains = "{Email} paid" }', "ana@x.com paid", "jo.ana@x.com paid"),
        ('{ like = "invoice_{Email}*" }', "invoice_ana@x.com.pdf", "invoice_ana@x.com.au.pdf"),
        ('{ like = "*@x.com" }', "jo.ana@x.com", "ana@x.com.au"),
    ],
)
def test_an_address_stands_whole_beside_the_owners_own_words(toml, right, wrong):
    assert holds(f"notes = {toml}", right)
    assert not holds(f"notes = {toml}", wrong)
