"""The long-running process. It only wakes us: what is due is always read from the database."""
