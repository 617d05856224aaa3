"""Intervals and tests for tables of episodes. None always means "not estimable"."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import binom, binomtest, fisher_exact, permutation_test
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from doomrot_kit.context.errors import KitError, require_whole

ALPHA = 0.05
SHUFFLES = 19_999  # up to 14 seeds that differ, every sign pattern is tried and p is exact
TINY = 1e-9
Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    seeds: int | None = None


def wilson(wins: float, n: int) -> tuple[float, float]:
    """Return a 95% interval that keeps its width at 0 wins, unlike statsmodels' default."""
    low, high = proportion_confint(wins, n, method="wilson")
    return float(low), float(high)


def t_interval(values: pd.Series, low: float = -np.inf, high: float = np.inf) -> Interval | None:
    """Return a 95% interval for the mean, within what is possible. None if no value differs."""
    if values.nunique() < 2:
        return None
    ends = DescrStatsW(values).tconfint_mean()
    return max(low, ends[0]), min(high, ends[1])


def is_share(column: pd.Series) -> bool:
    """Say whether a column holds yes or no, so that its mean is a percentage."""
    return pd.api.types.infer_dtype(column) == "boolean"


def per_seed(episodes: pd.DataFrame, column: str) -> pd.Series:
    return episodes[column].astype(float).groupby(episodes["seed"]).mean()


def difference(wins: int, n: int, other_wins: int, other_n: int) -> Estimate:
    """Compare two sets of independent episodes, by Newcombe's interval and Fisher's test."""
    low, high = confint_proportions_2indep(wins, n, other_wins, other_n, method="newcomb")
    p = fisher_exact([[wins, n - wins], [other_wins, other_n - other_wins]]).pvalue
    return Estimate(wins / n - other_wins / other_n, float(low), float(high), float(p))


def sign_flip(per_seed: ArrayLike) -> Estimate:
    """Test whether these differences average zero, by flipping their signs at random."""
    differences = np.asarray(per_seed, dtype=float)
    differences = differences[~np.isnan(differences)]
    signed = differences[abs(differences) > TINY]
    if len(signed) < 2:
        p = 1.0 if len(signed) else None
    else:
        p = shuffled_p([signed], np.sum, "samples")
    return Estimate(
        float(differences.mean()) if len(differences) else None, p=p, seeds=len(differences)
    )


def correlation_p(per_seed: ArrayLike, other_per_seed: ArrayLike) -> float | None:
    """Return the p-value of a correlation between two per-seed figures, by shuffling one."""
    x, y = (np.asarray(values, dtype=float) for values in (per_seed, other_per_seed))
    if min(x.std(), y.std()) < TINY:
        return None
    return shuffled_p([x], lambda x, axis: x @ (y - y.mean()), "pairings")


def shuffled_p(data: list[np.ndarray], statistic: object, kind: str) -> float:
    options = {"n_resamples": SHUFFLES, "batch": 1000, "vectorized": True, "rng": 0}
    return float(permutation_test(data, statistic, permutation_type=kind, **options).pvalue)


def clustered(episodes: pd.DataFrame, formula: str, term: str, largest: float = 1) -> Estimate:
    """Fit a linear probability model clustered by seed, and return one term with t inference.

    Its interval stops at the `largest` size that the term could have.
    """
    from statsmodels.formula.api import ols

    seeds, names = pd.factorize(episodes["seed"])
    model = ols(formula, episodes.astype({"won": float}))
    value = float(model.fit().params[term])
    if len(names) > 1 and model.df_resid > 0:
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": seeds}, use_t=True)
        if fit.cov_params().loc[term, term] > TINY**1.5:  # else every seed says the same
            test = fit.t_test(fit.params.index == term)
            ((low, high),) = test.conf_int().clip(-largest, largest)
            return Estimate(value, float(low), float(high), float(test.pvalue), len(names))
    return Estimate(value, seeds=len(names))


def seed_share(per_seed: ArrayLike, chance: float | None = None) -> Estimate:
    """Return a mean of shares, with each seed as one draw however many episodes it has.

    A share from 0 to 1 cannot vary more than a single win or loss does, so this errs on the wide
    side. For the same reason a fraction of a win is rounded toward `chance`.
    """
    shares = np.asarray(per_seed, dtype=float)
    total, n, p = round(float(shares.sum()), 9), len(shares), None
    if chance is not None:
        wins = np.clip(round(chance * n), np.floor(total), np.ceil(total))
        p = float(binomtest(int(wins), n, chance).pvalue)
    return Estimate(total / n, *wilson(total, n), p, n)


def power(seeds: int, rate: float, other_rate: float) -> float:
    """Return the exact chance that the sign-flip test finds a gap, with two games a seed."""
    require_whole("seeds", seeds, 0)
    if not (0 <= rate <= 1 and 0 <= other_rate <= 1):
        raise KitError(
            f"Win rates run from 0 to 1, not {rate} and {other_rate}. For 90%, write 0.9."
        )
    ahead, behind = rate * (1 - other_rate), other_rate * (1 - rate)
    if ahead + behind == 0:
        return 0.0
    differing, leads = np.ogrid[: seeds + 1, : seeds + 1]
    found = 2 * binom.cdf(np.minimum(leads, differing - leads), differing, 0.5) <= ALPHA
    chances = binom.pmf(differing, seeds, ahead + behind)
    return float((chances * binom.pmf(leads, differing, ahead / (ahead + behind)) * found).sum())


def holm(raw: pd.Series) -> pd.Series:
    """Return Holm's corrected p-values. One that is not estimable still counts in the family."""
    # statsmodels has this too, but runs the garbage collector on every call.
    rising = raw.fillna(1).sort_values()
    corrected = (rising * np.arange(len(raw), 0, -1)).cummax().clip(upper=1)
    return raw.where(raw.isna(), corrected)


def p_text(p: float | None) -> str:
    """Return a p-value for a sentence, such as "p = 0.031" or "p < 0.001"."""
    figure = p_figure(p)
    return f"p = {figure}" if figure[0].isdigit() else f"p {figure}"


def p_figure(p: float | None) -> str:
    """Return a p-value for a table. A shuffle test cannot tell very small ones apart."""
    if p is None or pd.isna(p):
        return "not estimable"
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def readable(tests: pd.DataFrame) -> pd.DataFrame:
    """Return a table of tests to look at: rounded, and with no p-value that reads as zero."""
    columns = [name for name in ("p", "holm_p") if name in tests]
    return tests.round(3).assign(**{name: tests[name].map(p_figure) for name in columns})
