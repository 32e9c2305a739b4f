"""The expected number of training rows of each class, against every possible training set."""

from itertools import combinations, product
from math import comb, prod

import numpy as np
import pytest

from gdcurve.sampling.counts import expected_counts


def allowed(counts, sizes, spared):
    """A class gives at least one row, and keeps `spared` unless that would leave none to give."""
    return all(1 <= c <= max(size - spared, 1) for c, size in zip(counts, sizes, strict=True))


@pytest.mark.parametrize("spared", [0, 1])
@pytest.mark.parametrize("sizes", [(2, 9), (4, 4), (7, 3, 2), (1, 6, 3), (5, 1, 2, 4)], ids=str)
def test_expected_counts_are_the_mean_over_all_subsets_of_rows(sizes, spared):
    labels = np.repeat(range(len(sizes)), sizes)
    for m in range(len(sizes), sum(max(size - spared, 1) for size in sizes) + 1):
        subsets = (np.bincount(rows, minlength=len(sizes)) for rows in combinations(labels, m))
        mean = np.mean([counts for counts in subsets if allowed(counts, sizes, spared)], axis=0)
        assert expected_counts(sizes, m, spared) == pytest.approx(mean, rel=1e-9)


@pytest.mark.parametrize("spared", [0, 1])
@pytest.mark.parametrize(
    ("sizes", "m"),
    [((3, 40, 2000), 10), ((3, 40, 2000), 1500), ((2, 5000), 50), ((300, 500), 400)],
    ids=str,
)
def test_expected_counts_of_large_classes_whose_tails_are_cut(sizes, m, spared):
    total, sums = 0, np.zeros(len(sizes), object)  # Python's integers, which are exact
    for others in product(*(range(size + 1) for size in sizes[:-1])):
        counts = (*others, m - sum(others))
        if allowed(counts, sizes, spared):
            subsets = prod(map(comb, sizes, counts))
            total, sums = total + subsets, sums + subsets * np.array(counts, object)
    assert expected_counts(sizes, m, spared) == pytest.approx((sums / total).tolist(), rel=1e-9)
