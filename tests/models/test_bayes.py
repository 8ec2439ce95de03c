import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pyro
import pytest
import torch
from pyro import distributions
from pyro.infer import SVI, Trace_ELBO
from scipy import stats
from scipy.special import expit

import irt
from irt.data import cells_of
from irt.models import logistic
from irt.models.bayes import density, gradient, likelihood, nuts, observations_of, svi
from irt.models.bayes.preconditioning import Preconditioner
from irt.models.bayes.rotation import varimax
from irt.models.bayes.starts import start_from
from irt.models.em import fit_em
from irt.models.families import PASS_FAIL
from irt.models.options import SPECIFICATIONS
from tests.support import matrix_of, noticed, refused, simulate
from tests.support.em import sample_of
from tests.support.kinds import KINDS


@pytest.fixture(scope="module")
def truth():
    return simulate(12, 90)


@pytest.fixture(scope="module")
def sampled(truth):
    return irt.fit(truth.matrix, method="nuts", chains=2, draws=250)


def with_scores(truth):
    random, responses = np.random.default_rng(0), truth.matrix.responses
    probability = truth.probability.ravel()
    partial = np.where(
        random.random(len(probability)) < np.sqrt(probability),
        random.beta(1 + 4 * probability, 2),
        0,
    )
    return irt.ResponseMatrix.from_long(
        responses.assign(score=np.where(responses["response"], 1, partial))
    )


def test_nuts_confirms_the_default_fit(truth, sampled):
    fast = irt.fit(truth.matrix)
    assert sampled.details["r_hat"] < 1.1
    assert sampled.subjects["ability"].corr(fast.subjects["ability"]) > 0.995
    assert sampled.items["difficulty"].corr(fast.items["difficulty"]) > 0.98
    for ours, theirs in ((fast.subjects, sampled.subjects), (fast.items, sampled.items)):
        assert (ours["se"] / theirs["se"]).mean() == pytest.approx(1, abs=0.15)


def test_draws_give_ranks_checks_and_an_arviz_tree_also_after_saving(sampled, tmp_path):
    sampled.save(tmp_path / "fit")
    fit = irt.Fit.load(tmp_path / "fit")
    ranks = fit.rank_probabilities()
    assert ranks.sum(axis=0).tolist() == pytest.approx([1] * 12)
    assert ranks[1].idxmax() == fit.subjects["ability"].idxmax()
    assert fit.predictive_checks()["p"].between(0.01, 0.99).all()
    assert dict(fit.to_arviz()["posterior"]["ability"].sizes) == {
        "chain": 2,
        "draw": 250,
        "subject": 12,
    }


def test_every_analysis_takes_a_sampled_fit(truth, sampled, tmp_path):
    assert (
        irt.rank(truth.matrix, fit=sampled)["ability"]
        .sort_index()
        .equals(sampled.subjects["ability"])
    )
    assert "by nuts" in irt.report(truth.matrix, tmp_path / "report.html", fit=sampled).read_text()


@pytest.mark.parametrize("model", ["rasch", "4pl"])
def test_short_chains_get_a_warning(model):
    with noticed("not yet sound.*more draws"):
        assert not irt.fit(
            simulate(6, 12, group_spread=0.5).matrix, model, "nuts", chains=1, draws=10
        ).converged


@pytest.mark.parametrize("model", ["rasch", "2pl", "3pl", "4pl"])
def test_svi_is_near_the_default_fit(model):
    matrix = simulate(20, 120, group_spread=0.7).matrix
    fit = irt.fit(matrix, model, "svi", draws=100)
    assert fit.converged
    assert np.abs(fit.predict() - irt.fit(matrix, model).predict()).mean(axis=None) < 0.03


def test_minibatches_reach_the_same_answer(monkeypatch):
    matrix = simulate(40, 200).matrix
    whole = irt.fit(matrix, method="svi")
    monkeypatch.setattr("irt.models.bayes.svi.SMALLEST_BATCH", 2000)
    assert np.abs(irt.fit(matrix, method="svi").predict() - whole.predict()).mean(axis=None) < 0.025


def test_a_seed_repeats_and_the_callers_state_is_left_alone(truth):
    with pyro.get_param_store().scope():
        pyro.param("mean", torch.tensor(5.0))
        before = torch.get_rng_state(), torch.get_num_threads()
        first, again, other = (
            irt.fit(truth.matrix, method="svi", seed=seed, draws=20).items for seed in (1, 1, 2)
        )
        assert dict(pyro.get_param_store()) == {"mean": 5}
    assert torch.equal(before[0], torch.get_rng_state())
    assert before[1] == torch.get_num_threads()
    assert first.equals(again)
    assert not first.equals(other)


def test_two_skills_are_recovered_on_the_same_axes_in_every_run(tmp_path):
    random = np.random.default_rng(0)
    skills, needed = random.normal(size=(80, 2)), np.arange(120) % 2
    probability = expit(1.6 * (skills[:, needed] - random.normal(size=120)))
    matrix = matrix_of(random.random(probability.shape) < probability, topic=needed)
    for seed in (0, 1):
        fit = irt.fit(matrix, dimensions=2, seed=seed, draws=100)
        loadings = fit.loadings(matrix.items["topic"]).to_numpy()
        assert loadings.diagonal().min() > 1 > 0.4 > loadings[::-1].diagonal().max()
        assert np.corrcoef(fit.subjects["ability_2"], skills[:, 1])[0, 1] > 0.9
    fit.save(tmp_path / "fit")
    pd.testing.assert_frame_equal(irt.Fit.load(tmp_path / "fit").predict(), fit.predict())
    assert irt.validate(matrix, ["2pl", "2pl-2d"], folds=2).index[0] == "2pl-2d"


def test_partial_credit_places_subjects_better_than_passes_alone():
    truth = simulate(100, 15)
    partial, binary = irt.fit(with_scores(truth), "partial"), irt.fit(truth.matrix)
    assert (
        np.corrcoef(partial.subjects["ability"], truth.ability)[0, 1]
        > np.corrcoef(binary.subjects["ability"], truth.ability)[0, 1]
    )
    assert partial.predict().mean(axis=None) == pytest.approx(truth.probability.mean(), abs=0.03)
    with refused("score above 0"):
        irt.fit(truth.matrix, "partial")


def test_partial_credit_is_a_distribution():
    scores = torch.linspace(0, 1, 4001, dtype=torch.float64)[:-1]
    parameters = {
        name: torch.tensor(v, dtype=torch.float64)
        for name, v in {"gap": [1.0], "credit": [0.2], "beta": [0.3, 1.5]}.items()
    }
    logits = torch.full_like(scores, 0.4)
    mass = likelihood.log_partial_credit(
        logits, parameters, torch.zeros(4000, dtype=torch.int64), scores
    ).exp()
    assert float(mass[0] + mass[1:].sum() / 4000) + expit(0.4) == pytest.approx(1, abs=1e-3)


def test_both_engines_have_one_response_function():
    logits, asymptotes = np.linspace(-5, 5, 7), np.array([[-1.0], [-2.0]])
    parameters = {"guess": torch.tensor(asymptotes[0]), "slip": torch.tensor(asymptotes[1])}
    found = likelihood.log_probabilities(
        torch.tensor(logits), parameters, torch.zeros(7, dtype=torch.int64)
    )
    np.testing.assert_allclose(torch.stack(found), logistic.log_probabilities(logits, asymptotes))


@pytest.mark.parametrize("centring", [0, 0.4, 1])
def test_partial_centring_leaves_the_prior_as_it_is(centring):
    effects = density.PartlyCentred(
        centring, torch.tensor([0.5, 0.2]), torch.tensor([[0.0, 2.0], [0.0, 1.0]])
    )
    differences = []
    for hyper, raw in torch.randn(3, 2, 2, generator=torch.Generator().manual_seed(0)):
        values, log_prior = effects.resolve(hyper, raw)
        jacobian = torch.autograd.functional.jacobian(
            lambda r, hyper=hyper: effects.resolve(hyper, r)[0], raw
        )
        direct = (
            stats.norm(hyper[0], hyper[1].exp()).logpdf(values).sum()
            + stats.norm(0, [2, 1]).logpdf(hyper).sum()
        )
        differences.append(float(log_prior) - direct - float(jacobian.logdet()))
    assert np.ptp(differences) < 1e-4


def data_and_start(matrix, model, dimensions=1, groups=None):
    cells = cells_of(matrix)
    specification = SPECIFICATIONS[model]
    default = fit_em(sample_of(matrix, groups), specification)
    data = observations_of(matrix, cells, PASS_FAIL, specification, groups, 0)
    return data, start_from(default, data, specification, dimensions)


def density_of(data, start):
    return density.Density(data, start, torch.device("cpu"), torch.float64)


@pytest.mark.parametrize(("model", "dimensions"), [("4pl", 1), ("2pl", 2), ("partial", 1)])
def test_the_gradient(model, dimensions):
    matrix = with_scores(simulate(6, 6))
    joint = density_of(*data_and_start(matrix, model, dimensions, np.arange(6) // 2))
    assert torch.autograd.gradcheck(joint.log_joint, (joint.zeros() + 0.1).requires_grad_())


@pytest.mark.parametrize("groups", [None, np.arange(12) // 3], ids=["no groups", "groups"])
@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize("model", ["rasch", "2pl"])
def test_the_gradient_by_formulas_is_autograds(model, dimensions, groups):
    random = np.random.default_rng(0)
    responses = simulate(8, 12, group_spread=0.7).matrix.responses[["subject", "item", "response"]]
    with_gaps = irt.ResponseMatrix.from_long(responses[random.random(len(responses)) < 0.85])
    data, start = data_and_start(with_gaps, model, dimensions, groups)
    # Scores and repeated trials reach the likelihood as counts that need not be whole.
    passes, failures = random.uniform(0, 3, (2, len(data.item)))
    data = replace(data, passes=passes, failures=failures)
    assert gradient.has_formulas(data, start)

    joint = density_of(data, start)
    vectors = torch.tensor(random.normal(size=(3, len(joint.zeros()))))
    assert_sums_the_chains(joint, vectors)


def assert_sums_the_chains(joint, vectors):
    value, gradients = joint.summed_value_and_gradient(vectors)
    assert sum(joint.value(vector) for vector in vectors) == pytest.approx(value)
    np.testing.assert_allclose(joint.gradient(vectors[1]), gradients[1], rtol=1e-5, atol=1e-5)

    expected = sum(joint.log_joint(vector) for vector in vectors.requires_grad_())
    expected.backward()
    assert value == pytest.approx(expected.item(), rel=1e-6)
    np.testing.assert_allclose(gradients, vectors.grad, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("model", "dimensions"), [("4pl", 2), ("partial", 1)])
def test_autograd_keeps_the_chains_apart(model, dimensions):
    matrix = with_scores(simulate(6, 6))
    joint = density_of(*data_and_start(matrix, model, dimensions, np.arange(6) // 2))
    random = np.random.default_rng(0)
    assert_sums_the_chains(joint, torch.tensor(random.normal(size=(3, len(joint.zeros())))))


@pytest.mark.parametrize("model", ["3pl", "4pl", "partial"])
def test_other_models_are_left_to_autograd(model):
    assert not gradient.has_formulas(*data_and_start(with_scores(simulate(6, 6)), model))


@pytest.mark.parametrize("far", [1e4, 1e200, np.nan])
def test_a_point_far_out_is_rejected_without_an_error(far):
    joint = density_of(*data_and_start(simulate(6, 6).matrix, "2pl", 2))
    assert not joint.value(joint.zeros() + far) > joint.value(joint.zeros()) - 1000


def test_svi_takes_the_steps_that_pyro_would():
    joint = density_of(*data_and_start(simulate(6, 12).matrix, "2pl"))

    def model():
        flat = distributions.Normal(joint.zeros(), 1).to_event(1).mask(False)
        pyro.factor("joint", joint.log_joint(pyro.sample("vector", flat)))

    def guide():
        sd = pyro.param("log_sd", joint.zeros).exp()
        pyro.sample("vector", distributions.Normal(pyro.param("mean", joint.zeros), sd).to_event(1))

    normals = torch.stack([joint.zeros(), joint.zeros()])
    ours = svi.Adam(normals, 0.1)
    pyros = SVI(model, guide, pyro.optim.Adam({"lr": 0.1}), Trace_ELBO())
    with pyro.get_param_store().scope(), torch.random.fork_rng([]):
        for seed in range(20):
            torch.manual_seed(seed)
            ours.climb(svi.gradient_of_bound(joint, *normals))
            torch.manual_seed(seed)
            pyros.step()
        expected = torch.stack([pyro.param("mean"), pyro.param("log_sd")]).detach()
    np.testing.assert_allclose(normals, expected, atol=1e-4)


class Normal:
    """A density whose mean is 1 everywhere, and whose one common move shifts all entries."""

    def __init__(self, covariance):
        self.precision = torch.linalg.inv(torch.tensor(covariance, dtype=torch.float64))

    def zeros(self):
        return torch.zeros_like(self.precision[0])

    def common_moves(self):
        return torch.ones_like(self.precision[:, :1])

    def summed_value_and_gradient(self, vectors):
        gradients = (1 - vectors) @ self.precision
        return float(((vectors - 1) * gradients).sum() / 2), gradients


def draws_from(joint, n_chains, n_draws):
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        draws, diverged = nuts.sample(joint, n_chains, n_draws)
    return draws.numpy(), diverged


def test_nuts_recovers_normals_whose_scales_the_start_misjudged():
    sd = np.array([0.3, 1, 4])
    (draws,), diverged = draws_from(Normal(np.diag(sd**2)), 1, 500)
    assert not diverged.any()
    np.testing.assert_allclose((draws.mean(axis=0) - 1) / sd, 0, atol=0.2)
    np.testing.assert_allclose(draws.std(axis=0) / sd, 1, atol=0.2)


def test_chains_that_step_together_are_independent_and_cross_a_wide_common_move():
    draws, diverged = draws_from(Normal(np.eye(50) + 1), 4, 400)
    shared = draws.mean(axis=2)  # Its variance is 1 + 1 / 50, and it is 7 units wide.
    assert not diverged.any()
    assert shared.mean() == pytest.approx(1, abs=0.15)
    assert shared.std() == pytest.approx(1.01, abs=0.1)
    assert np.corrcoef(shared[:, 1:].ravel(), shared[:, :-1].ravel())[0, 1] < 0.6
    assert np.abs(np.corrcoef(shared) - np.eye(4)).max() < 0.25


def test_a_divergence_counts_against_the_chain_that_ran_off():
    class WithACliff(Normal):
        """The second chain, and no other, meets a steep fall at 3."""

        def summed_value_and_gradient(self, vectors):
            value, gradients = super().summed_value_and_gradient(vectors)
            past_edge = (vectors[1] - 3).clamp(min=0)
            gradients[1] -= 1e9 * past_edge
            return value - 1e9 * float(past_edge @ past_edge) / 2, gradients

    draws, diverged = draws_from(WithACliff(np.eye(2)), 3, 100)
    assert draws[1].max() < 3.001 < draws[[0, 2]].max()
    assert diverged.any(axis=1).tolist() == [False, True, False]


def test_the_preconditioner_is_one_linear_map_and_finds_a_normals_widths():
    sd = torch.tensor([0.5, 1, 3], dtype=torch.float64)
    draws = sd * torch.tensor(np.random.default_rng(0).normal(size=(20_000, 3)))
    moves = torch.ones_like(draws[:2].T).tril()
    learnt = Preconditioner.learn(draws, -draws / sd**2, moves)
    np.testing.assert_allclose(learnt.unit, sd, rtol=0.01)
    np.testing.assert_allclose(learnt.stretch, 1, rtol=0.03)

    stretched = replace(learnt, stretch=torch.tensor([0.5, 4], dtype=torch.float64))
    positions = draws[:2].clone().requires_grad_()
    vectors = stretched.vectors_at(positions)
    np.testing.assert_allclose(stretched.positions_of(vectors.detach()), draws[:2])
    (vectors * draws[2:4]).sum().backward()
    np.testing.assert_allclose(stretched.by_positions(draws[2:4]), positions.grad)


def test_a_common_move_shifts_or_spreads_one_whole_set():
    _, start = data_and_start(simulate(6, 12).matrix, "rasch")
    centre, scale = start.whole_vector()
    changes = scale[:, None] * start.common_moves()
    # The vector holds 6 abilities, a log slope, 2 hyperparameters and 12 difficulties.
    assert changes.shape == (21, 5)
    assert not changes[:6].any()
    assert not changes[:9, 3:].any()
    np.testing.assert_allclose(changes[9:, 3:], np.column_stack([np.ones(12), centre[9:]]))


def test_a_missing_device_is_explained(truth):
    with refused("no device cuda:99"):
        irt.fit(truth.matrix, method="svi", device="cuda:99")


def test_without_the_extra_the_install_command_is_named(demo):
    program = "import sys; sys.modules['pyro'] = None; from irt.cli import main; main(sys.argv[1:])"
    done = subprocess.run(
        [sys.executable, "-c", program, "fit", demo / "appworld", "--method", "nuts"],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "pip install '.[bayes]'" in done.stderr) == (2, True)


@pytest.mark.parametrize("method", ["svi", "nuts"])
def test_a_suite_is_linked_as_by_the_default_fit(method):
    suite = KINDS["mixed suite"](np.linspace(-1.5, 1.5, 12), 0)
    default, found = irt.fit(suite), irt.fit(suite, method=method, draws=100, chains=2)
    for column in ("ability", "se", "effect_quiz"):
        assert list(found.subjects[column]) == pytest.approx(
            list(default.subjects[column]), abs=0.15
        )
    assert found.rank_probabilities().loc["s11", [1, 2]].sum() > 0.6


def test_varimax_undoes_a_turn():
    simple = np.tile([[1.0, 0.0], [0.0, 2.0]], (5, 1))
    turned = simple @ np.array([[0.6, -0.8], [0.8, 0.6]])
    assert turned @ varimax(turned) == pytest.approx(simple, abs=1e-4)


def test_each_fault_of_the_chains_is_named():
    draws = np.random.default_rng(0).normal(size=(2, 500, 3))
    diverged = np.zeros((2, 500), bool)
    diverged[0, :5] = True
    assert nuts.diagnose({"ability": draws}, diverged)[1] == ""
    diverged[1, 0] = True
    draws[0] += 1
    details, advice = nuts.diagnose({"ability": draws}, diverged)
    assert details["divergences"] == 6
    assert all(words in advice for words in ("R-hat", "effective sample size", "6 draws diverged"))


def test_svi_gives_errors_as_wide_as_the_default_fits_under_a_strong_group_effect():
    matrix = simulate(14, 450, group_spread=1.3).matrix
    default = irt.fit(matrix)
    fit = irt.fit(matrix, method="svi")
    assert (fit.subjects["se"] / default.subjects["se"]).median() == pytest.approx(1, abs=0.15)
    relative = [
        each.items["discrimination_se"] / each.items["discrimination"] for each in (fit, default)
    ]
    assert (relative[0] / relative[1]).min() > 0.95
    assert fit.notices == ()


def test_svi_takes_the_floor_that_the_default_fit_finds():
    matrix = simulate(30, 600, floor=0.25).matrix
    fit = irt.fit(matrix, method="svi")
    assert fit.model == "3pl"
    assert (fit.subjects["se"] / irt.fit(matrix).subjects["se"]).min() > 0.99
    assert fit.items["floor"].mean() == pytest.approx(0.25, abs=0.04)


@pytest.mark.parametrize("options", [{"method": "svi"}, {"dimensions": 2}])
def test_a_bayesian_fit_of_the_whole_serves_a_selection(options):
    matrix = irt.simulate(12, 40)
    fit = irt.fit(matrix, **options)
    part = matrix.where(subject=matrix.subjects.index[:6], item=matrix.items.index[:30])
    ranking = irt.rank(part, "ability", fit=fit)
    assert list(ranking["ability"]) == pytest.approx(list(fit.subjects["ability"][ranking.index]))
