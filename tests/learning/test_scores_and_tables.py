from itertools import combinations

import networks
import numpy as np
import pandas as pd
import pytest
import samples
from scipy.optimize import minimize
from scipy.special import log_expit, ndtri
from scipy.stats import multivariate_normal, rankdata

from cistore.data.counting.memory import Counts
from cistore.learning.network import learn
from cistore.learning.screening import parts_of, screened_evidence
from cistore.learning.smoothing import smoothed
from cistore.model.cpt import Leaf
from cistore.model.statement import Statement
from cistore.stats.discriminant import discriminant_gain
from cistore.stats.features import Regressor
from cistore.stats.likelihoods import Likelihoods
from cistore.stats.logistic import Logistic
from cistore.stats.regression import Regression
from cistore.stats.two_parts import TwoParts


@pytest.mark.parametrize("curved", [False, True])
def test_all_changes_at_once_equal_a_fit_of_each_family(curved):
    _, columns = networks.measurements("mixed", 0, 300, size=7)
    regression = Regression(samples.dataset_of(columns), list(columns), 300)
    for child in range(7):
        others = [v for v in range(7) if v != child]
        for parents in ([], *map(list, combinations(others[:4], 2))):
            gains, parameters = regression.fits(child, parents, np.array(others), curved)
            families = [*(sorted(set(parents) ^ {v}) for v in others), parents]
            expected = [regression.fit(child, family, curved) for family in families]
            assert np.column_stack([gains, parameters]) == pytest.approx(
                np.array(expected), abs=1e-7
            )


def test_the_gains_of_lines_are_those_of_least_squares():
    _, columns = networks.linear_network(0, 6, 3, 200)
    table = np.column_stack([*columns.values()])
    gains = Regression(samples.dataset_of(columns), list(columns), 200).line_gains(0, [2, 4])
    for changed in range(6):
        parents = sorted({2, 4} ^ {changed} - {0})
        left = np.linalg.lstsq(table[:, parents], table[:, 0])[1][0] / 200
        assert gains[changed] == pytest.approx(-np.log(left) / 2, abs=1e-4)


@pytest.mark.parametrize("noise", networks.NOISES)
def test_skewed_noise_brings_no_false_arc(noise):
    dag, columns = networks.linear_network(1, 10, 3, 2_000, noise)
    learned = learn(Counts(samples.dataset_of(columns))).whole_graph
    assert networks.cpdag(learned) == networks.cpdag(dag)


def test_a_number_keeps_more_parents_than_its_table_has_room_for(store):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1_000, 9)), columns=list("abcdefghi"))
    frame["y"] = frame @ np.linspace(1, 0.4, 9) + rng.normal(size=1_000)
    store.load(frame, "d")
    learned = store.learn("d")
    assert (len(learned.graph.parents["y"]), "no room" in learned.notes[0]) == (9, True)
    assert set("abcd") <= set(store.csi("d", "y").tables[0].parents) < set("abcdefgh")
    assert store.implies("d", "y _||_ i | a, b, c, d, e, f, g, h").answer == "not implied"
    assert not store.check().problems
    for result in (
        store.csi("d"),
        store.export("d", "d.bif"),
        store.sample("d", "rows.csv", rows=10),
        store.infer("d", "y", given={"i": 2}),
    ):
        assert any("no room for" in note and "i -> y" in note for note in result.notes)
    with pytest.warns(UserWarning, match="no room for .*i -> y"):
        store.to_pyagrum("d")


def test_a_scale_with_nearly_as_many_steps_as_rows_does_not_crowd_out_a_true_arc(store):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(30, 6)), columns=list("abcdef"))
        frame["b"] += 2 * frame["a"]
        frame["steps"] = rng.permutation(30) % 20
        store.load(frame, "d", replace=True)
        assert [set(edge) for edge in store.learn("d").graph.edges] == [{"a", "b"}]


def test_a_slope_that_differs_between_groups_brings_no_false_arc():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        group, (w, *noise) = rng.integers(2, size=4_000), rng.normal(size=(4, 4_000))
        x = w + noise[0]
        y = np.where(group, 1.5 * x + 0.5, 0.4 * x) + noise[1] * np.where(group, 0.5, 1.5)
        columns = {"group": group, "w": w, "x": x, "y": y, "z": y + noise[2]}
        learned = learn(Counts(samples.dataset_of(columns))).whole_graph
        assert {"-".join(sorted(edge)) for edge in learned.edges} == {
            "w-x",
            "x-y",
            "group-y",
            "y-z",
        }
        assert set(learned.parents["y"]) == {"group", "x"}


def test_a_pair_that_is_nearly_one_gets_its_arc_in_25_rows():
    x, noise = np.random.default_rng(0).normal(size=(2, 25))
    assert learn(Counts(samples.dataset_of({"x": x, "y": x + noise / 4}))).graph.edges


def test_a_part_of_the_rows_settles_a_strong_arc_and_never_a_weak_one():
    x, first, second = np.random.default_rng(0).normal(size=(3, 24_000))
    source = Counts(samples.dataset_of({"x": x, "strong": x + first, "weak": x / 25 + second}))
    asked = [Statement.of(["x"], [other]) for other in ("strong", "weak")]
    strong, weak = screened_evidence(source, parts_of(source), asked)
    assert (strong.rows, weak.rows) == (4_000, 24_000)
    assert max(strong.p, weak.p) < 1e-6


def test_thin_rows_follow_the_regression_and_full_rows_their_counts():
    rng = np.random.default_rng(0)
    odds = np.exp(np.indices((2,) * 8).sum(axis=0) * 0.6 - 2.4)
    truth = odds / (1 + odds)
    cases = rng.poisson(2, truth.shape)
    events = rng.binomial(cases, truth)
    table = smoothed(np.stack([cases - events, events], -1) * 1.0, np.arange(256))[..., 1]
    assert abs(table - truth).mean() < 0.06 < abs((events + 0.5) / (cases + 1) - truth).mean() / 2
    either = np.array([[[900, 100], [100, 900]], [[100, 900], [900, 100]]], float)
    assert smoothed(either, np.arange(4)) == pytest.approx(either / 1_000, abs=0.002)


@pytest.mark.parametrize(("shape", "cases"), [((4, 4, 4, 4), 20), ((4, 4, 4), 100), ((10, 10), 12)])
def test_one_row_that_contradicts_the_regression_keeps_its_own_risk(shape, cases):
    events = np.random.default_rng(0).binomial(cases, 0.1, shape)
    events.flat[-1] = cases
    table = smoothed(np.stack([cases - events, events], -1) * 1.0, np.arange(events.size))
    *others, last = table[..., 1].ravel()
    assert last > 0.9
    assert abs(np.array(others) - 0.1).mean() < abs(events.flat[:-1] / cases - 0.1).mean()


def test_a_table_with_no_case_is_uniform():
    assert smoothed(np.zeros((3, 2)), np.arange(3)) == pytest.approx(np.full((3, 2), 0.5))


def test_small_tables_with_strong_effects_predict_as_well_as_under_bdeus_prior():
    rng, gains = np.random.default_rng(0), []
    for _ in range(300):
        logits = rng.uniform(1.5, 3, 2) @ (np.indices((2, 2)).reshape(2, 4) * 2 - 1)
        truth = 1 / (1 + np.exp(np.outer(logits + rng.normal(size=4), [-1, 1])))
        shares = np.array([[0.42], [0.08], [0.08], [0.42]]) * truth
        counts = rng.multinomial(150, shares.ravel()).reshape(4, 2) * 1.0
        ours = smoothed(counts.reshape(2, 2, 2), np.arange(4)).reshape(4, 2)
        bdeu = (counts + 1 / 8) / (counts + 1 / 8).sum(axis=1, keepdims=True)
        gains.append((shares * np.log(ours / bdeu)).sum())
    assert np.mean(gains) > 0


def leaves(tree):
    if isinstance(tree, Leaf):
        return [tree]
    return [leaf for branch in tree.branches.values() for leaf in leaves(branch)]


def test_a_shown_tree_stops_where_the_data_does(store):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(list("pqrs"), (300, 6)), columns=list("abcdey"))
    store.load(frame, "d")
    store.add("g", "a, b, c, d, e -> y")
    store.learn("d", graph="g")
    tree = store.csi("d", "y").grouped_trees["y"]
    assert len(leaves(tree)) < 30 and all(leaf.is_mean for leaf in leaves(tree))
    for states, branch in tree.branches.items():
        assert sum(leaf.cases for leaf in leaves(branch)) == frame[tree.parent].isin(states).sum()


def test_a_total_and_its_subtotal_get_their_items_as_parents_and_no_other_arc(store):
    frame = pd.DataFrame(np.random.default_rng(0).integers(3, size=(1_500, 13)))
    frame = frame.add_prefix("item")
    items = list(frame)
    frame["subtotal"] = frame[items[:10]].sum(axis=1)
    frame["total"] = frame["subtotal"] + 2 * frame[items[10:]].sum(axis=1)
    store.load(frame, "d")
    parents = {v: set(own) for v, own in store.learn("d").graph.parents.items() if own}
    assert parents == {"subtotal": set(items[:10]), "total": {"subtotal", *items[10:]}}


def test_a_sum_of_unrounded_numbers_is_not_solved_for_one_of_its_terms(store):
    height, width = np.random.default_rng(0).normal(size=(2, 2_000))
    frame = pd.DataFrame({"height": height, "width": width, "total": height + width})
    analysis = store.analyze(frame, "d")
    assert [own.kind for own in analysis.determined] == ["equation"]
    assert set(analysis.graph.edges) == {("height", "total"), ("width", "total")}


def test_series_that_share_a_trend_are_no_formula_but_their_sum_is(store):
    steps = np.random.default_rng(0).normal(5, 3, size=(2, 300)).round(2)
    frame = pd.DataFrame({"a": steps[0].cumsum(), "b": steps[1].cumsum(), "day": range(300)})
    assert store.analyze(frame, "trends", time="day").determined == []
    summed = store.analyze(frame.assign(c=frame["a"] + frame["b"]), "sum", time="day").determined
    assert [{own.variable, *own.by} for own in summed] == [{"a", "b", "c"}]


@pytest.mark.parametrize("number", ["area", "size"])
def test_of_a_category_and_its_number_the_tables_get_the_category(store, number):
    rng = np.random.default_rng(0)
    county = rng.integers(30, size=3_000)
    frame = pd.DataFrame({"county": county, number: rng.lognormal(size=30)[county]})
    frame["votes"] = rng.random(3_000) < np.where(county % 2, 0.9, 0.1)
    store.load(frame, "d")
    assert {frozenset(arc) for arc in store.learn("d").graph.edges} == {
        frozenset({"county", number}),
        frozenset({"county", "votes"}),
    }


def test_a_recoding_of_a_formula_is_found_too(store):
    frame = pd.DataFrame(np.random.default_rng(0).integers(12, size=(900, 2)), columns=["a", "b"])
    frame = frame.assign(c=frame["a"] + frame["b"], square=(frame["a"] + frame["b"]) ** 2)
    determined = {own.variable: set(own.by) for own in store.analyze(frame, "d").determined}
    assert determined == {"c": {"a", "b"}, "square": {"c"}}


@pytest.mark.parametrize("is_curved", [False, True])
def test_a_logistic_score_is_the_better_of_the_fits_with_lines_and_with_curves(is_curved):
    from scipy.optimize import minimize

    rng = np.random.default_rng(0)
    z = rng.normal(size=2_000)
    y = np.digitize(2 * (z * z - 1 if is_curved else z) + rng.logistic(size=2_000), [0])
    regression = Regression(samples.dataset_of({"y": y, "z": z}), ["y", "z"], 2_000)
    line = minimize(lambda b: np.logaddexp(0, (1 - 2 * y) * (b[0] + b[1] * z)).sum(), [0, 0]).fun
    of_line = -np.bincount(y) @ np.log(np.bincount(y) / 2_000) - line - 4
    score = Likelihoods(regression).logistic_bic(0, [1], 2_000, price=4)
    assert score > of_line + 100 if is_curved else score == pytest.approx(of_line, abs=0.2)


def test_a_parent_whose_effects_cancel_is_found_among_many_columns():
    rng = np.random.default_rng(0)
    columns = {f"v{i}": rng.integers(2, size=2_000) for i in range(80)}
    for child in range(5):
        first, second = columns[f"v{child}"], columns[f"v{child + 40}"]
        chance = np.array([[0.1, 0.5], [0.9, 0.5]])[first, second]
        columns[f"y{child}"] = rng.random(2_000) < chance
    learned = learn(Counts(samples.dataset_of(columns))).graph
    # The first parent and the child can change places, and give the same distribution.
    families = {frozenset([v, *own]) for v, own in learned.parents.items() if own}
    assert families == {frozenset([f"v{c}", f"v{c + 40}", f"y{c}"]) for c in range(5)}


@pytest.mark.parametrize("causes", ["ab", "abc"])
@pytest.mark.parametrize("rows", [2_000, 10_000])
def test_ratings_that_cause_a_rating_are_not_joined(causes, rows):
    rng = np.random.default_rng(rows)
    columns = {name: samples.rating(rng.normal(size=rows)) for name in causes}
    total = 0.5 * (np.sum([*columns.values()], axis=0) - 2 * len(causes))
    columns["y"] = samples.rating(total + rng.normal(size=rows))
    learned = learn(Counts(samples.dataset_of(columns))).graph
    assert set(learned.edges) == {(name, "y") for name in causes}


@pytest.mark.parametrize("has_scores", [False, True])
def test_a_logistic_fit_reaches_the_largest_likelihood(has_scores):
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    rng, scores = np.random.default_rng(0), np.array([-1.5, -0.2, 0.4, 1.3])
    x = rng.normal(size=(2, 500))
    y = np.digitize(x[0] - x[1] / 2 + rng.normal(size=500), [-1, 0, 1])

    def loss(parameters):
        slopes = np.outer(scores, parameters[4:6]) if has_scores else parameters[4:].reshape(4, 2)
        return -log_softmax(parameters[:4, None] + slopes @ x, axis=0)[y, np.arange(500)].sum()

    fit = Logistic(y, np.ones(500), scores if has_scores else None)
    fit.widen(x)
    of_margin = np.bincount(y) @ np.log(np.bincount(y) / 500)
    assert fit.gain == pytest.approx(-minimize(loss, np.zeros(12)).fun - of_margin, abs=0.05)


def test_the_gain_of_two_parts_is_that_of_two_regressions():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2_000)
    is_paid, size = samples.coin(rng, x), rng.lognormal(0.7 * x)
    gain = TwoParts(Regressor.of(is_paid * size, None), np.ones(2_000)).gain(x)

    def deviance(line):
        return -log_expit((2 * is_paid - 1) * (line[0] + line[1] * x)).sum()

    of_hurdle = (
        minimize(lambda level: deviance([*level, 0]), 0).fun - minimize(deviance, [0, 0]).fun
    )
    scores = ndtri((rankdata(size[is_paid]) - 0.5) / is_paid.sum())
    of_amounts = -is_paid.sum() * np.log(1 - np.corrcoef(x[is_paid], scores)[0, 1] ** 2) / 2
    assert gain == pytest.approx(of_hurdle + of_amounts, abs=0.1)


def test_a_number_with_a_long_lower_tail_is_not_fitted_by_its_logarithms():
    rng = np.random.default_rng(0)
    is_low = rng.random(2_000) < 0.1
    x = 12 - 5 * is_low + 0.4 * rng.normal(size=2_000)
    columns = {
        "low": is_low,
        "x": x,
        "y": 3 * x + 0.1 * rng.normal(size=2_000),
        "z": 20 - is_low + 0.1 * rng.normal(size=2_000),
    }
    gain, _ = Regression(samples.dataset_of(columns), list(columns), 2_000).fit(1, [0], False)
    assert gain == pytest.approx(-np.log(1 - np.corrcoef(x, is_low)[0, 1] ** 2) / 2, abs=1e-4)


def test_the_discriminant_gain_is_that_of_bayes_rule():
    rng = np.random.default_rng(0)
    states = rng.integers(5, size=300)
    x = rng.normal(size=(5, 2))[states] + rng.normal(size=(300, 2))
    x -= x.mean(axis=0)
    means, shares = (
        np.array([x[states == k].mean(axis=0) for k in range(5)]),
        np.bincount(states) / 300,
    )
    within = np.cov((x - means[states]).T, bias=True)
    joint = np.array([multivariate_normal(mean, within).pdf(x) for mean in means]).T * shares
    expected = np.log(joint[np.arange(300), states] / joint.sum(axis=1) / shares[states]).mean()
    assert discriminant_gain(states, x.T, x.T @ x / 300, np.full(300, 1 / 300)) == pytest.approx(
        expected
    )


def test_a_category_of_many_states_explains_as_much_as_all_its_means():
    rng = np.random.default_rng(0)
    k = rng.integers(100, size=2_000)
    x, y = rng.normal(size=(2, 100))[:, k] + rng.normal(size=(2, 2_000))
    columns = {"k": k, "x": x, "y": y}
    gain, parameters = Regression(samples.dataset_of(columns), list(columns), 2_000).fit(
        1, [0], False
    )
    left = x - (np.bincount(k, x) / np.bincount(k))[k]
    assert (gain, parameters) == (pytest.approx(np.log(x.std() / left.std()), abs=1e-4), 99)
