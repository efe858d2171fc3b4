"""Making sense of a JSON API that we have never seen: its rows, its errors and its pages."""
