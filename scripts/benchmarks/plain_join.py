"""The baseline for a large spot check: two CSV files, a dict, and == on each field."""

import csv
from pathlib import Path

with Path("record.csv").open(newline="") as file:
    record = {row["id"]: row for row in csv.DictReader(file)}
with Path("items.csv").open(newline="") as file:
    fields = ("name", "email", "phone", "amount", "date")
    verdicts = [
        [field for field in fields if item[field] != record[item["id"]][field]]
        for item in csv.DictReader(file)
    ]
print(sum(map(bool, verdicts)))
