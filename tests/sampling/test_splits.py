from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from tables import random_table, rows_of_splits

from gdcurve.errors import GdcurveError
from gdcurve.sampling.splits import splitter_for
from gdcurve.table import Dependence


def table_of(labels, **more):
    labels = np.array(labels, np.int32)
    return replace(random_table(len(labels), 1, classes=labels.max() + 1), labels=labels, **more)


def training_sets(labels, m, repeats, seed=0, spared=0):
    return splitter_for(table_of(labels), spared=spared).draw(m, seed, repeats).training


@pytest.mark.parametrize("spared", [0, 1])
@pytest.mark.parametrize(
    ("labels", "m"), [([0, 0, 1, 0, 0, 1, 0], 3), ([0, 1, 2, 0, 0, 1, 0, 0], 4), ([0, 1, 1, 0], 2)]
)
def test_every_allowed_set_is_equally_likely(labels, m, spared):
    sizes = np.bincount(labels)
    allowed = [
        rows
        for rows in combinations(range(len(labels)), m)
        if (counts := np.bincount(np.take(labels, rows), minlength=len(sizes))).all()
        and (counts <= np.maximum(sizes - spared, 1)).all()
    ]
    drawn = training_sets(labels, m, range(20_000), spared=spared)
    counts = Counter(tuple(sorted(rows)) for rows in drawn.tolist())
    assert set(counts) == set(allowed)
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_class_counts_of_a_large_set_are_hypergeometric():
    labels = np.repeat([0, 1], [30_000, 10_000])
    counts = labels[training_sets(labels, 5000, range(1000))].sum(axis=1)
    law = stats.hypergeom(40_000, 10_000, 5000)
    assert counts.mean() == pytest.approx(law.mean(), abs=3.5 * law.std() / 1000**0.5)
    assert counts.std() == pytest.approx(law.std(), rel=0.08)


@given(st.lists(st.sampled_from([1, 2, 7, 3000]), min_size=1, max_size=40), st.floats(0, 1))
def test_rare_classes_and_extreme_sizes_give_valid_sets(class_sizes, share):
    class_sizes = [*class_sizes, 2]
    labels = np.repeat(np.arange(len(class_sizes)), class_sizes)
    m = len(class_sizes) + round(share * (len(labels) - len(class_sizes)))
    for rows in training_sets(labels, m, range(3)):
        assert len(set(rows)) == m
        assert len(set(labels[rows])) == len(class_sizes)


def test_a_split_depends_on_its_number_and_not_on_its_block():
    labels = np.arange(50) % 3
    together = training_sets(labels, 9, range(10), seed=4)
    assert (training_sets(labels, 9, range(6, 8), seed=4) == together[6:8]).all()
    assert (training_sets(labels, 9, range(10), seed=5) != together).any()


def test_a_larger_set_of_the_same_repeat_holds_the_smaller():
    labels = np.arange(1000) % 3
    small, large = (training_sets(labels, m, range(50)) for m in (100, 150))
    assert np.mean([np.isin(a, b) for a, b in zip(small, large, strict=True)]) > 0.99


def dependent_table(groups=True, times=True, rows=600):
    rng = np.random.default_rng(0)
    numbers = np.unique(rng.integers(60, size=rows) ** 2 // 90, return_inverse=True)[1]
    return random_table(rows, classes=3), Dependence(
        groups=numbers if groups else None,
        times=rng.integers(200, size=rows).astype(float) if times else None,
    )


@pytest.mark.parametrize(("groups", "times"), [(True, False), (False, True), (True, True)])
def test_groups_stay_on_one_side_and_test_rows_are_later(groups, times):
    table, dependence = dependent_table(groups, times)
    tests = []
    for m in (3, 40, splitter_for(table, dependence).largest):
        splits = list(rows_of_splits(table, m, 20, dependence=dependence))
        tests.append([test.tolist() for _, test in splits])
        for train, test in splits:
            assert len(set(train)) == m
            assert len(test) > 0
            assert set(table.labels[train]) == {0, 1, 2}
            assert (np.diff(table.labels[train]) >= 0).all()
            if groups:
                assert not set(dependence.groups[train]) & set(dependence.groups[test])
            if times:
                assert dependence.times[train].max() < dependence.times[test].min()
    if times:
        assert tests[0] == tests[1] == tests[2]


def test_groups_are_taken_whole_but_for_the_last():
    table, dependence = dependent_table(times=False)
    for train, _ in rows_of_splits(table, 200, dependence=dependence):
        taken = np.bincount(dependence.groups[train], minlength=dependence.groups.max() + 1)
        assert np.count_nonzero((taken > 0) & (taken < np.bincount(dependence.groups))) <= 1


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"groups": np.arange(40) % 3, "times": np.arange(40.0)}, "only 3 groups"),
        ({"groups": np.arange(40) // 5}, "are in one group"),
        ({"times": np.arange(40.0) // 20}, "different times"),
        ({"times": -np.arange(40.0)}, "first occurs too late"),
    ],
)
def test_what_cannot_be_split_names_the_cause(more, cause):
    with pytest.raises(GdcurveError, match=cause):
        splitter_for(table_of([0] * 3 + [1] * 37), Dependence(**more))


def test_few_groups_are_tested_in_turn_and_never_trained_on_meanwhile():
    groups = np.repeat([0, 1, 2], [10, 20, 30])
    table, dependence = table_of([*np.arange(59) % 2, 2]), Dependence(groups)
    assert splitter_for(table, dependence).largest == 31  # with the only row of the last class
    for split, (train, test) in enumerate(rows_of_splits(table, 31, 6, dependence=dependence)):
        assert test.tolist() == np.flatnonzero(groups[:59] == split % 3).tolist()
        assert len(set(train)) == 31 and 59 in train


def test_with_four_years_the_last_three_are_tested():
    years = np.repeat([2020.0, 2021, 2022, 2023], [10, 10, 10, 70])
    splits = rows_of_splits(table_of(np.arange(100) % 2), 10, 3, dependence=Dependence(times=years))
    assert [set(years[test]) for _, test in splits] == [{2021}, {2022}, {2023}]
