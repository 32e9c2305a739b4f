from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gdcurve.sampling.splits import Splitter, split_seeds


@pytest.mark.parametrize(
    ("labels", "m"), [([0, 0, 1, 0, 0, 1, 0], 3), ([0, 1, 2, 0, 0, 1, 0, 0], 4), ([0, 1, 1, 0], 2)]
)
def test_every_set_with_all_classes_is_equally_likely(labels, m):
    allowed = [
        rows
        for rows in combinations(range(len(labels)), m)
        if {labels[i] for i in rows} == {*labels}
    ]
    drawn = Splitter(np.array(labels)).draw(m, split_seeds(0, m, range(20_000)))
    counts = Counter(tuple(sorted(rows)) for rows in drawn.tolist())
    assert set(counts) == set(allowed)
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_class_counts_of_a_large_set_are_hypergeometric():
    labels = np.repeat([0, 1], [30_000, 10_000])
    counts = labels[Splitter(labels).draw(5000, split_seeds(0, 5000, range(1000)))].sum(axis=1)
    law = stats.hypergeom(40_000, 10_000, 5000)
    assert counts.mean() == pytest.approx(law.mean(), abs=3.5 * law.std() / 1000**0.5)
    assert counts.std() == pytest.approx(law.std(), rel=0.08)


@given(st.lists(st.sampled_from([1, 2, 7, 3000]), min_size=2, max_size=40), st.floats(0, 1))
def test_rare_classes_and_extreme_sizes_give_valid_sets(class_sizes, share):
    labels = np.repeat(np.arange(len(class_sizes)), class_sizes)
    m = len(class_sizes) + round(share * (len(labels) - len(class_sizes)))
    for rows in Splitter(labels).draw(m, split_seeds(1, m, range(3))):
        assert len(set(rows)) == m
        assert len(set(labels[rows])) == len(class_sizes)


def test_a_split_depends_on_its_number_and_not_on_its_block():
    splitter = Splitter(np.arange(50) % 3)
    together = splitter.draw(9, split_seeds(4, 9, range(10)))
    assert (splitter.draw(9, split_seeds(4, 9, range(6, 8))) == together[6:8]).all()
    assert (splitter.draw(9, split_seeds(5, 9, range(10))) != together).any()
