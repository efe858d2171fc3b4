"""A person's part: judging items, and the links and sign-in that lead there."""
