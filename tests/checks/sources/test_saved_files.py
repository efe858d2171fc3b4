"""Look-alikes of real exports, and the test files of two public CSV projects."""

import json

import pytest

from checks.values import read_list
from tests.checks.sources.saving import cells, read
from tests.support import ROOT, public_data

EXPORTS = ROOT / "tests" / "cases" / "exports"
ABC = [["a", "b", "c"], ["1", "2", "3"]]


@pytest.mark.parametrize("hinted", [False, True])
@pytest.mark.parametrize(
    "case", json.loads((EXPORTS / "expected.json").read_bytes()), ids=lambda case: case["file"]
)
def test_an_export_reads_as_labelled(case, hinted):
    reading = read(EXPORTS / case["file"], [case["key"], *case["raw"]] if hinted else [])
    keys = [row.cells[case["key"]] for row in reading.rows]
    assert (len(keys), len(set(keys))) == (case["data_rows"], case["distinct_keys"])
    assert reading.rows[0].number == case["header_line"] + 1
    assert case["raw"].items() <= reading.rows[keys.index(case["row"])].cells.items()


def test_shopify_line_items_become_one_order():
    reading = read(EXPORTS / "shopify-orders.csv", group_by="Name")
    order = reading.rows[2].cells
    assert (len(reading.rows), order["Name"], order["Total"]) == (7, "#1043", "49.50")
    assert read_list(order["Lineitem price"]) == ["6.50", "18.00", "25.00"]


def test_csv_spectrum_reads_as_its_answers():
    folder = public_data("public") / "csv-spectrum"
    answers = {path.stem: json.loads(path.read_bytes()) for path in folder.glob("json/*.json")}
    assert len(answers) == 11
    for name, answer in answers.items():
        assert [row.cells for row in read(folder / "csvs" / f"{name}.csv").rows] == answer


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("blanks.csv", [list("abcdef"), ["", "NA", "N/A", "NONE", "NULL", "."]]),
        ("dummy.csv", ABC),
        ("dummy.tsv", ABC),
        ("dummy.xlsx", ABC),
        ("mac_newlines.csv", [*ABC, ["Once upon\ra time", "5", "6"]]),
        ("test_empty_columns.csv", [ABC[0], ["a", "", ""], ["", "", "c"]]),
        ("test_latin1.csv", [*ABC, ["4", "5", "©"]]),
        ("test_locale.csv", [ABC[0], ["1,7", "200.000.000", ""]]),
        ("test_no_leading_zeroes.csv", [ABC[0], ["01", "00.11", "0.1"]]),
        ("test_skip_lines.csv", ABC),
        ("test_utf16_big.csv", [*ABC, ["4", "5", "ʤ"]]),
        ("test_utf16_little.csv", [*ABC, ["4", "5", "ʤ"]]),
        ("test_utf8.csv", [["foo", "bar", "baz"], ABC[1], ["4", "5", "ʤ"]]),
        ("test_utf8_bom.csv", [["foo", "bar", "baz"], ABC[1], ["4", "5", "ʤ"]]),
    ],
)
def test_csvkit_files_read_rightly(name, table):
    assert cells(read(public_data("public") / "csvkit" / name)) == table


@pytest.mark.parametrize(
    ("workbook", "converted"),
    [
        ("test.xlsx", "testxlsx_noinference_converted.csv"),
        ("test_skip_lines.xlsx", "testxlsx_noinference_converted.csv"),
        ("sheets.xlsx", "sheetsxlsx_converted.csv"),
    ],
)
def test_csvkit_workbooks_agree_with_its_own_conversions(workbook, converted):
    def values(name):
        rows = read(public_data("public") / "csvkit" / name).rows
        return sorted([row.cells[c] for c in ("text", "date", "integer", "float")] for row in rows)

    assert values(workbook) == values(converted)
    assert len(values(workbook)) == 5
