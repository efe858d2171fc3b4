"""When we look, what we remember, and who is told."""
