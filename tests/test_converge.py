"""The policy for restarting and sampling more, on chains that do as they are told."""

import numpy as np
import pytest

from tumordyn.sampling.chains import Stretch
from tumordyn.sampling.converge import sample_to_convergence


class ScriptedChains:
    def __init__(self, rng, diverge_at=(), repeat=1):
        self.rng, self.diverge_at, self.repeat = rng, diverge_at, repeat
        self.step_size, self.done = 0.2, -1  # the first draw only sets the step size

    def run(self, data, task, draws, **options):
        clock = np.tile(self.done + np.arange(draws), (4, 1))
        self.done += draws
        value = self.rng.normal(size=(4, draws)).repeat(self.repeat, axis=1)[:, :draws]
        stats = {
            "lp": value,
            "diverging": np.isin(clock, self.diverge_at),
            "step_size": np.full(clock.shape, self.step_size),
        }
        return Stretch({"value": value, "clock": clock}, stats)


def run(chains):
    settings = {"iterations": 1000, "max_iterations": 7000, "adapt_delta": 0.9}
    return sample_to_convergence(chains, {}, lambda d: {"value": d["value"]}, **settings)


@pytest.mark.parametrize("largest_stretch", [2000, 588])
def test_good_chains_stop_at_the_draws_asked_for(rng, capsys, monkeypatch, largest_stretch):
    monkeypatch.setattr("tumordyn.sampling.converge.LARGEST_STRETCH", largest_stretch)
    sample = run(ScriptedChains(rng))
    assert (sample.iterations, sample.thinning, sample.restarted) == (1000, 1, False)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("largest_stretch", [2000, 588])
def test_slow_chains_run_to_the_budget_and_are_thinned_evenly(
    rng, capsys, monkeypatch, largest_stretch
):
    monkeypatch.setattr("tumordyn.sampling.converge.LARGEST_STRETCH", largest_stretch)
    sample = run(ScriptedChains(rng, repeat=250))
    assert sample.draws["clock"][0].tolist() == list(range(0, 7000, 8))
    np.testing.assert_array_equal(sample.stats["lp"], sample.draws["value"])
    assert capsys.readouterr().err.count("Sampling more") == 1


def test_one_divergence_restarts_with_half_the_step(rng, capsys):
    sample = run(ScriptedChains(rng, diverge_at=[5]))
    assert sample.restarted
    assert sample.draws["clock"].min() == 1000
    assert (sample.stats["step_size"] == 0.1).all()
    assert "diverged" in capsys.readouterr().err


def test_a_second_divergence_is_kept_even_if_its_draw_is_thinned_away(rng, monkeypatch):
    monkeypatch.setattr("tumordyn.sampling.converge.LARGEST_STRETCH", 2000)
    sample = run(ScriptedChains(rng, diverge_at=[5, 1003], repeat=250))
    assert 1003 not in sample.draws["clock"]
    assert sample.stats["diverging"][0].sum() == 1
