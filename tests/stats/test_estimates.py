from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multinomial, ttest_1samp
from statsmodels.stats.multitest import multipletests

from doomrot_kit import KitError
from doomrot_kit.analysis import estimates as stats
from doomrot_kit.course import gap


@pytest.mark.parametrize(
    ("wins", "n", "expected"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611))]
    + [(1, 29, (0.0061, 0.1718)), (0, 10, (0, 0.2775))],
)
def test_wilson_against_newcombe_1998_on_single_proportions(wins, n, expected):
    assert stats.wilson(wins, n) == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((56, 70, 48, 80), (0.0524, 0.3339)),
        ((9, 10, 3, 10), (0.1705, 0.8090)),
        ((5, 56, 0, 29), (-0.0381, 0.1926)),
        ((0, 10, 0, 10), (-0.2775, 0.2775)),
        ((10, 10, 0, 10), (0.6075, 1.0)),
    ],
)
def test_differences_against_newcombe_1998_table_2_method_10(counts, expected):
    found = stats.difference(*counts)
    assert (found.low, found.high) == pytest.approx(expected, abs=5e-5)


def test_fishers_tea_tasting_and_a_table_that_separates():
    assert stats.difference(4, 4, 0, 4).p == pytest.approx(2 / 70)
    assert stats.difference(9, 10, 0, 10).p == pytest.approx(0.000119, abs=5e-7)


def test_sign_flip_on_darwins_plants_as_in_fishers_design_of_experiments():
    eighths = [49, -67, 8, 16, 6, 23, 28, 41, 14, 29, 56, 24, 75, 60, -48]
    assert stats.sign_flip(eighths).p == pytest.approx(1726 / 32768, abs=0.005)


def test_sign_flip_is_exact_on_few_seeds_and_ties_carry_no_weight():
    assert stats.sign_flip([1, 1 / 3, 2 / 3, 1, 1, 1, 0, 0]).p == pytest.approx(2 / 64)
    assert stats.sign_flip([0, 0, 1]).p == 1
    assert stats.sign_flip([0, 0, 0]) == stats.Estimate(0.0, seeds=3)


def study(won):
    """`won` is indexed by seed, task, policy and budget."""
    rows = product(range(len(won)), ("keycard", "door"), ("evict", "compact"), (1, 2, 3))
    table = pd.DataFrame(rows, columns=["seed", "task", "policy", "budget"])
    return table.assign(won=won.ravel(), objective_on_arrival=False)


def test_the_clustered_model_is_a_paired_t_test_but_for_its_small_sample_factor():
    table = study(np.random.default_rng(0).random((10, 2, 2, 3)) < 0.5)
    found = dict(gap.main_tests(table))["gap, clustered"]
    paired = ttest_1samp(gap.seed_gaps(table), 0).confidence_interval()
    assert found.value == pytest.approx((paired.low + paired.high) / 2)
    assert found.high - found.low == pytest.approx((paired.high - paired.low) * (59 / 58) ** 0.5)


def test_no_interval_and_no_p_value_comes_from_a_zero_variance():
    won = np.ones((10, 2, 2, 3), dtype=bool)
    won[:, 1, 0] = False
    found = dict(gap.main_tests(study(won)))
    for name in ("gap", "interaction"):
        assert found[f"{name}, clustered"] == stats.Estimate(pytest.approx(1), seeds=10)
        assert found[f"{name}, sign-flip"].p == pytest.approx(2 / 1024)


@pytest.mark.slow
def test_with_no_true_gap_the_seed_aware_tests_hold_their_level_and_fishers_does_not():
    rng, rejected = np.random.default_rng(0), []
    for _ in range(400):
        luck = rng.normal(size=(10, 1, 1, 1)) + 2 * rng.normal(size=(10, 2, 2, 1))
        won = luck + 0.7 * rng.normal(size=(10, 2, 2, 3)) > 0
        found = dict(gap.main_tests(study(won)))
        found["fisher"] = stats.difference(won[:, 0, 0].sum(), 30, won[:, 1, 0].sum(), 30)
        rejected.append({name: e.p is not None and e.p <= 0.05 for name, e in found.items()})
    rates = pd.DataFrame(rejected).mean()
    assert rates.pop("fisher") > 0.10
    assert len(rates) == 4 and rates.max() <= 0.07  # 5%, and two standard errors of this simulation


def test_a_seed_counts_once_and_a_fraction_of_a_win_leans_to_chance():
    assert stats.seed_share([0] * 10, 0.5).p == pytest.approx(2 / 1024)
    assert stats.seed_share([0] * 9 + [1 / 3], 0.5).p == pytest.approx(22 / 1024)
    assert stats.seed_share([0] * 10).high == pytest.approx(0.2775, abs=5e-5)


def test_a_correlation_is_tested_by_shuffling_seeds():
    assert stats.correlation_p([1, 2, 3, 4, 5], [0, 0, 0, 1, 1]) == pytest.approx(2 / 10)
    assert stats.correlation_p([1, 2, 3], [1, 1, 1]) is None


def test_power_agrees_with_running_the_test_on_every_possible_result():
    chances = {1: 0.62 * 0.96, -1: 0.38 * 0.04}
    chances[0] = 1 - sum(chances.values())
    total = sum(
        multinomial.pmf([up, down, 10 - up - down], 10, list(chances.values()))
        for up in range(11)
        for down in range(11 - up)
        if (stats.sign_flip([1] * up + [-1] * down).p or 1) <= 0.05
    )
    assert stats.power(10, 0.62, 0.04) == pytest.approx(total)
    assert stats.power(30, 0.5, 0.5) <= 0.05 and stats.power(30, 1, 1) == 0


def test_power_refuses_percentages():
    with pytest.raises(KitError, match="For 90%, write 0.9"):
        stats.power(30, 90, 70)


def test_holms_correction_agrees_with_statsmodels_and_counts_a_missing_test():
    raw = pd.Series([0.04, None, 0.001, 0.03, 0.03, 0.6])
    expected = multipletests(raw.fillna(1), method="holm")[1]
    assert list(stats.holm(raw).fillna(1)) == pytest.approx(expected) and np.isnan(
        stats.holm(raw)[1]
    )
