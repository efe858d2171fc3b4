"""pass^k: the chance that k runs of one task in a row are all right."""

from collections.abc import Collection, Sequence
from math import comb
from statistics import fmean


def pass_hat_k(tasks: Collection[Sequence[bool]], k: int) -> float | None:
    """The mean, over the tasks, of the share of all choices of k runs that hold no wrong one.

    That is unbiased, where the pass rate to the power of k is not. None when a task has fewer
    than k runs, since leaving it out could only flatter or wrong the rest.
    """
    if not tasks or any(len(runs) < k for runs in tasks):
        return None
    return fmean(comb(sum(runs), k) / comb(len(runs), k) for runs in tasks)
