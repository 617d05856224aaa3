"""No estimate or figure counts one player's games, or one setting's, as another's."""

import json
import re
from functools import cache

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from doomrot_kit import Arm, Contrast, Game, KitError, Plan, Task, load, show, stats, sweep
from doomrot_kit.course.gap import gap_games
from doomrot_kit.paths import DATA
from doomrot_kit.stats import Report
from doomrot_kit.studies.folder import shipped
from doomrot_kit.views.style import rows_of

NAMES = [folder.path.name for folder in shipped()]
ALIKE = ["model", "condition"]
study = cache(load)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def table(name):
    """A study's episodes. Of the dense one, a few budgets on each side of the cliff."""
    episodes = study(name).episodes
    return episodes.query("budget in [144, 160, 400]") if name == "every_budget" else episodes


def true_counts(episodes, *by):
    groups = episodes.groupby([*ALIKE, *by], dropna=False).won
    return sorted(zip(groups.sum(), groups.size(), strict=True))


def labels(ticks):
    return [tick.get_text() for tick in ticks]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("by", [["task", "policy"], ["task"], "policy", ["answer"]], ids=str)
def test_a_win_rate_or_a_figures_row_is_of_one_player_in_one_setting(name, by):
    episodes, columns = table(name), [by] if isinstance(by, str) else by
    rates, rows = stats.win_rates(episodes, by), rows_of(episodes, columns).values()
    expected = true_counts(episodes, *columns)
    assert sorted(zip(rates.wins, rates.n, strict=True)) == expected
    assert sorted((runs.won.sum(), len(runs)) for runs in rows) == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_what_the_figures_draw_are_rates_of_single_arms(name):
    episodes = table(name)
    arms = true_counts(episodes, "task", "policy", "budget")
    rates = sorted(wins / n for wins, n in arms)

    show.cost(episodes, "")
    dots = [line for ax in plt.gcf().axes for line in ax.lines if len(line.get_xdata()) == 1]
    assert sorted(line.get_ydata()[0] for line in dots) == pytest.approx(rates)

    show.win_rates(episodes, "policy", "")
    texts = [text.get_text() for ax in plt.gcf().axes for text in ax.texts]
    drawn = sorted(tuple(map(int, text.split("/"))) for text in texts if "/" in text)
    assert drawn == true_counts(episodes, "task", "policy")

    show.paired(episodes, "won", "")
    means = [mean for ax in plt.gcf().axes for mean in ax.lines[-1].get_ydata()]
    assert len(means) == len(arms)
    if len({n for _, n in arms}) == 1:
        assert sorted(means) == pytest.approx(rates)


@pytest.mark.parametrize("name", NAMES)
def test_a_gap_is_the_reports_or_is_refused(name):
    episodes = table(name)
    tests = Report(episodes).tests
    if "gap, sign-flip" in tests.index:
        assert stats.seed_gaps(episodes).mean() == pytest.approx(tests.value["gap, sign-flip"])
        games = gap_games(episodes)
        assert set(games.condition) == {"standard"} and not games.objective_on_arrival.any()
    else:
        with pytest.raises(KitError, match="No gap is measured|differ in their condition"):
            stats.seed_gaps(episodes)


def test_the_confirmations_gap_is_its_planned_one():
    assert stats.seed_gaps(table("confirmation")).mean() == pytest.approx(0.27)
    rates = stats.win_rates(table("confirmation")).set_index(["condition", "task", "policy"])
    assert list(rates.loc[("standard", "keycard", "evict"), ["wins", "n"]]) == [36, 100]


def test_the_patrols_scripts_are_named_and_not_averaged_with_the_model():
    runs = table("patrol").query("policy in ['full', 'pin']")
    show.paired(runs, "won", "")
    ax = plt.gca()
    means = dict(zip(labels(ax.get_xticklabels()), ax.lines[-1].get_ydata(), strict=True))
    assert means == pytest.approx(
        {"Whole transcript": 1, "Objective pinned": 0.2, "Random moves": 0, "A guesser": 11 / 30}
    )
    show.win_rates(runs.query("policy == 'pin' or yardstick == 'random'"), "policy", "")
    assert labels(plt.gca().get_yticklabels()) == ["Objective pinned", "Random moves"]


def test_single_games_of_two_players_are_named():
    games = [study("patrol").episode(f"patrol-full-seed0{who}") for who in ("", "-random")]
    show.timeline(games, "")
    assert labels(plt.gca().get_yticklabels()) == ["Whole transcript: won", "Random moves: lost"]
    show.growth(games, "")
    assert labels(plt.gca().get_legend().get_texts()) == ["Whole transcript", "Random moves"]


def test_the_sign_slider_shows_the_models_games_and_not_the_random_scripts():
    drawn = show.sign_slider(study("signs_8b")).screen.value
    assert "random" not in drawn and drawn.count("without it") == 3


def test_a_budget_that_may_keep_the_objective_is_in_no_gap(tmp_path):
    show.gap_by_model({"Smol": table("rot")}, "")
    assert [text.get_text() for text in plt.gca().texts][::2] == ["15/30", "3/30"]
    assert sum(bar.get_width() for bar in plt.gca().patches) < len(plt.gca().get_xticks())
    bare = table("rot").query("budget in [168, 288]")[["task", "policy", "budget", "seed", "won"]]
    bare.to_csv(file := tmp_path / "games.csv", index=False)
    report = Report.of(file)
    assert report.gap["budgets"] == [168] and "only the smallest budget" in str(report)
    with pytest.raises(KitError, match="Nothing says which budgets evict"):
        stats.seed_gaps(bare)
    one_budget = stats.seed_gaps(bare.query("budget == 168"))
    assert one_budget.mean() == pytest.approx(report.gap["difference"])
    with pytest.raises(KitError, match="always evicts"):
        stats.seed_gaps(table("rot").query("budget == 288"))


def test_two_models_are_never_tested_as_one():
    episodes = load(["confirmation", "confirmation_granite"]).episodes
    with pytest.raises(KitError, match="differ in their model"):
        stats.seed_gaps(episodes)
    report = Report.of(episodes)
    assert report.gap is None and report.tests.empty and "differ in their model" in str(report)
    assert report.cells.n.max() == 100
    report = Report.of(load(["doors", "doors_8b"]).episodes)
    assert report.paired.empty and "The contrasts are left out" in str(report)


def test_a_line_chart_refuses_to_mix_players():
    with pytest.raises(KitError, match="differ in their condition"):
        show.shares(table("patrol")[["policy", "seed", "won", *ALIKE]], "seed", "won", "")
    buried = table("buried")
    with pytest.raises(KitError, match="differ in their model"):
        show.wins_by_noise(pd.concat([buried, buried.assign(model="another")]), "")


def test_studies_load_as_one_and_each_turn_joins_one_episode():
    names = ["confirmation", "confirmation_granite", "exchange"]
    joined = load(names)
    assert joined.episodes.episode.is_unique and list(joined.episodes.study.unique()) == names
    merged = joined.turns.merge(joined.episodes, on=["study", "episode"])
    assert len(merged) == len(joined.turns) == sum(len(study(name).turns) for name in names)
    assert joined.episode(joined.episodes.episode.iloc[-1]) == study("exchange").records[-1]
    assert set(joined.episodes.dtypes[["short_menu", "recall", "looked_again"]]) == {
        pd.api.types.pandas_dtype(bool)
    }
    for wrong in ([], ["pilot", DATA / "pilot"]):
        with pytest.raises(KitError, match="each only once"):
            load(wrong)


def test_tables_that_were_joined_by_hand_are_not_merged_on_doubled_names():
    one, other = study("pilot"), study("pilot_360m")
    with pytest.raises(KitError, match="Two episodes have one name"):
        stats.intent_shares(one.episodes, pd.concat([one.turns, other.turns]))


def test_an_export_has_plain_flags_and_json_and_gives_the_same_results(tmp_path):
    (report := Report.of("exchange")).export(tmp_path)
    assert set(pd.read_csv(tmp_path / "episodes.csv").recall) == {True, False}
    assert list(Report.of(tmp_path / "episodes.csv").paired.value) == list(report.paired.value)
    Report.of("pilot").export(tmp_path / "pilot")
    shares = pd.read_csv(tmp_path / "pilot" / "turns.csv").probabilities.map(json.loads)
    assert list(shares) == list(study("pilot").turns.probabilities)


def test_the_codebook_has_every_column():
    codebook = (DATA / "README.md").read_text("utf-8").partition("## Codebook")[2]
    tables = [getattr(load(["pilot"]), part) for part in ("episodes", "turns")]
    tables += [*map(table, NAMES), *(exported := Report.of("confirmation").tables()).values()]
    wanted = {column.removesuffix("_shipped") for each in tables for column in each}
    wanted |= {f"{name}.csv" for name in [*exported, "gap", "episodes", "turns"]}
    assert [name for name in sorted(wanted) if f"`{name}`" not in codebook] == []


@pytest.mark.parametrize("name", ["rot", "replication", "confirmation", "signs"])
def test_only_what_a_plan_lists_is_called_planned(name):
    assert ("Planned tests" in str(Report.of(name))) == (name != "confirmation")
    as_a_table = str(Report.of(table(name)))
    assert "not from a plan" in as_a_table
    assert "Planned tests" not in as_a_table and "the headline" not in as_a_table


def test_a_study_that_planned_no_test_prints_none_as_planned():
    dense = study("every_budget")
    printed = str(Report(table("every_budget"), None, dense.manifest))
    assert "gap, sign-flip" in printed and "Planned" not in printed


class Pick(Task):
    """There are only so many `kinds` of game, whatever the seed."""

    name, win, menu = "pick", "right", ["red", "green", "blue"]

    def __init__(self, seed, kinds=3):
        self.answer = self.menu[seed % 3]
        self.objective = f"Game {seed % kinds}: say {self.answer}."

    def start(self):
        return Picking(self.answer)


class Picking(Game):
    observation = "Choose."

    def __init__(self, answer):
        self.answer = answer

    def goal(self):
        return self.answer

    def act(self, intent):
        self.outcome = "right" if intent == self.answer else "wrong"


@pytest.mark.parametrize("kinds, games", [(3, 3), (99, 20)])
@pytest.mark.parametrize("other", [{"told": False}, {"model": "random"}])
def test_the_report_counts_different_games_where_they_are_fewer(kinds, games, other, tmp_path):
    arms = [Arm(Pick, kinds=kinds), Arm(Pick, kinds=kinds, **other)]
    sweep(Plan(arms, range(20), [Contrast(*arms)]), tmp_path, "reader")
    report = Report.of(tmp_path)
    assert list(report.paired.games) == [games]
    assert ("20 seeds, only 3 different games" in str(report)) == (games == 3)
    assert ("A repeat is no new evidence" in str(report)) == (games == 3)


@pytest.mark.parametrize(
    "call, said",
    [
        (lambda: stats.win_rates(table("pilot"), ["tusk"]), "Did you mean 'task'"),
        (lambda: Report.of(table("pilot")[["task", "seed"]]), "needs the column policy and won"),
        (lambda: Report.of(table("pilot").assign(won="no")), "must hold True and False"),
        (lambda: Report.of(study("pilot")), "a table of episodes, not <pilot"),
        (lambda: show.save_html(study("pilot").records[0], "no/such/x.html"), "no folder 'no"),
    ],
)
def test_a_slip_gets_one_sentence(call, said):
    with pytest.raises(KitError, match=said):
        call()


def test_the_codebooks_rows_give_each_headline():
    card = (DATA / "README.md").read_text("utf-8").partition("| Study | Rows | Sides")[2]
    rows = re.findall(r"^\| (.*) \| `(.*)` \| `(\w+)`: `(.+)`, `(.+)` \| `(\w+)`", card, re.M)
    assert len(rows) == card.count("\n| ")
    for names, query, column, first, second, measure in rows:
        for name in re.findall(r"\w+", names):
            games = table(name).query(f"yardstick.isna() and {query}")
            means = games.pivot_table(measure, "seed", column).astype(float)
            report = Report(table(name), None, study(name).manifest)
            headlines = report.paired.query("headline and measure == @measure").value
            expected = list(headlines) or [report.tests.value["gap, sign-flip"]]
            assert pytest.approx((means[first] - means[second]).mean()) in expected, name
