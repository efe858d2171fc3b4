import fnmatch
import random

import pytest

from checks.readings import Row
from checks.rules import ItemKeys, RecordIndex
from tests.checks.rules.tables import column, match, table


def found(toml, items, record):
    index = RecordIndex(match(toml), items, record)
    return [[index.shown(row) for row in index.matches(item)] for item in items.rows]


def near_miss(key, *keys, other_items=()):
    items = column("Ref", key, *other_items)
    index = RecordIndex(
        match('Ref = { same_as = "Ref", as = "text" }'), items, column("Ref", *keys)
    )
    near = index.near_miss(items.rows[0])
    return near and near[1]


def test_keys_match_by_kind_and_blank_keys_never_do():
    items = column("Email", " Ana@Example.com", "", "cy@example.com")
    record = column("email", "ana@example.com", "", "ANA@example.com")
    assert found('email = "Email"', items, record) == [
        ["ana@example.com", "ANA@example.com"],
        [],
        [],
    ]


def test_a_record_answers_once_to_each_of_its_aliases():
    row = Row({"email": "a@example.com"}, aliases={"email": ["B@example.com", "a@example.com"]})
    items = column("Email", "b@example.com", "a@example.com")
    assert found('email = "Email"', items, table(row)) == [["a@example.com"]] * 2


def test_every_part_of_a_compound_key_must_agree():
    items = table({"Order": "#7", "SKU": "a"}, {"Order": "#7", "SKU": ""})
    record = table(*({"order": "7", "sku": sku} for sku in ("A", "B", "")))
    toml = 'order = "Order"\nsku = "SKU"'
    assert found(toml, items, record) == [["7 / A"], []]
    keys = ItemKeys(match(toml), items)
    assert keys.shown(items.rows[0]) == "#7 / a"
    assert keys.of(items.rows[1]) == ""


def test_a_combined_key_is_tidied_and_is_blank_without_its_column():
    items = column("Name", "#1042", "")
    assert found('Num = "SH-{Name}"', items, column("Num", "SH-1042", "SH-")) == [["SH-1042"], []]
    keys = ItemKeys(match('Num = "SH-{Name}"'), items)
    assert (keys.shown(items.rows[0]), keys.of(items.rows[1])) == ("#1042", "")


def test_a_key_combines_on_the_records_side_and_is_translated():
    items = table({"Who": "ana  silva", "Shop": "North side"})
    record = table(*({"First": "Ana", "Last": "Silva", "shop": shop} for shop in "NS"))
    toml = (
        '"{First} {Last}" = "Who"\nshop = { same_as = "Shop", translate = { "north side" = "N" } }'
    )
    assert found(toml, items, record) == [["Ana Silva / N"]]


@pytest.mark.parametrize("toml", ['ref = "Ref"', 'ref = "A-{Ref}"', 'ref = { like = "*{Ref}*" }'])
def test_an_items_key_does_not_depend_on_the_other_rows(toml):
    weeks = [column("Ref", "1,000", *others) for others in (["2,500.00"] * 9, ["x", "y"], [])]
    assert len({ItemKeys(match(toml), week).of(week.rows[0]) for week in weeks} - {""}) == 1


def test_lookups_are_tidied_and_leave_out_blanks_and_repeats():
    items = column("Name", "#1042", "", "#1042", "#1043")
    lookups = ItemKeys(match('Num = "SH-{Name}"'), items).lookups(items.rows)
    assert lookups == [{"Num": "SH-1042"}, {"Num": "SH-1043"}]


@pytest.mark.parametrize("toml", ['name = { like = "*{No}*" }', '"{a} {b}" = "No"'])
def test_a_pattern_or_a_combined_field_cannot_be_looked_up(toml):
    items = column("No", "1")
    assert ItemKeys(match(toml), items).lookups(items.rows) is None


def test_an_items_value_stands_whole_in_a_pattern_and_is_never_a_pattern_itself():
    files = column("name", "1042.pdf", "2104.pdf", "1042 INV104 v2.PDF", "104.docx", "a*b.pdf")
    items = column("No", "104", "10*", "a*b", "", "[0-9]+")
    assert found('name = { like = "*{No}*.pdf" }', items, files) == [
        ["1042 INV104 v2.PDF"],
        [],
        ["a*b.pdf"],
        [],
        [],
    ]


def test_a_pattern_works_beside_other_parts_and_names_a_file_in_the_wrong_folder():
    toml = 'name = { contains = "{No}" }\nfolder = "Q{Date:quarter}"\ntype = { like = "*pdf" }'
    items = table({"No": "104", "Date": "2026-11-02"}, {"No": "105", "Date": "2026-11-02"})
    files = table(
        *({"name": n, "folder": f, "type": "pdf"} for n, f in [("104", "Q4"), ("105", "Q3")])
    )
    assert found(toml, items, files) == [["104 / Q4 / pdf"], []]
    assert RecordIndex(match(toml), items, files).near_miss(items.rows[1])[1] == "105 / Q3 / pdf"


def test_many_stars_do_not_backtrack():
    toml = f'name = {{ like = "{"*a" * 40}*{{No}}*" }}'
    assert found(toml, column("No", "7"), column("name", "7" + "a" * 5000)) == [[]]


def test_the_word_index_finds_what_a_plain_wildcard_search_finds():
    chance = random.Random(1)
    names = sorted(
        {"".join(chance.choices("ab-1", k=chance.randint(1, 5))) + "#7" for _ in range(300)}
    )
    for _ in range(100):
        shape = "".join(chance.choices("ab-1**", k=chance.randint(1, 5)))
        wanted = [name for name in names if fnmatch.fnmatchcase(name, f"{shape}#7")]
        toml = f'name = {{ like = "{shape}#{{No}}" }}'
        assert found(toml, column("No", "7"), column("name", *names)) == [wanted]


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("ana@gmail.com", "ana@gmial.com"),
        ("ana@example.com", "ana@example.co"),
        ("maria@example.com", "naria@example.com"),
        ("02139", "2139"),
        ("INV-0042", "INV 42"),
        ("1042", "1024"),
        ("6701234601387", "6701284601387"),
    ],
)
def test_a_slip_in_a_key_is_named(key, meant):
    crowd = [f"{word}{n}@example.com" for word in ("an", "mar", "zoe") for n in range(50)]
    assert near_miss(key, meant, "1041", "1043", *crowd) == meant


@pytest.mark.parametrize("spelling", ["{}", "INV-2026-{}", "buyer{}@example.com"])
def test_a_gap_in_a_series_has_no_near_miss(spelling):
    others = [spelling.format(n) for n in range(100, 12_000) if n != 10_042]
    assert near_miss(spelling.format(10_042), *others) is None
    assert near_miss(spelling.format(10_042), spelling.format(10_043)) is None


def test_another_items_record_is_no_near_miss():
    assert (
        near_miss("mark@example.com", "mary@example.com", other_items=["mary@example.com"]) is None
    )
