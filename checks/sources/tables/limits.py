"""How large a table may be."""

MOST_ROWS = 3_000_000
