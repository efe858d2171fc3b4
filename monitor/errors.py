class Refusal(Exception):
    """A command cannot go ahead. The text names the cause and the cure; the exit status is 2."""
