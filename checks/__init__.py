"""Is this automation working? Decisions are plain functions, handed the time and the rows."""
