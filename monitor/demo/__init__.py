"""A made-up flower shop, watched by the real monitor on a clock that we turn."""
