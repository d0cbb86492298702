import numpy as np
import pandas as pd
import pytest

from tumordyn.cohort.reading import recorded_resolution, rounding_variance


def table(sizes):
    subject = np.repeat(np.arange(len(sizes)), sizes.shape[1]).astype(str)
    return pd.DataFrame({"subject": subject, "size": sizes.ravel(), "censored": False})


@pytest.mark.parametrize("unit", [1, 0.1, 1 / 25.4, 1000])
def test_each_site_keeps_its_own_resolution_in_any_unit(rng, unit):
    sizes = rng.uniform(10, 90, (60, 6))
    sizes[:45], sizes[45:], sizes[0] = sizes[:45].round(), sizes[45:].round(1), 30
    expected = np.repeat([1, 0.1], [45 * 6, 15 * 6]) * unit
    np.testing.assert_allclose(recorded_resolution(table(sizes * unit)), expected)


def test_unrounded_sizes_have_none(rng):
    assert not recorded_resolution(table(rng.lognormal(3, 2, (40, 6)))).any()


def test_a_few_round_numbers_are_not_taken_for_a_coarse_ruler():
    assert not recorded_resolution(table(np.array([[40.0, 20, 20, 60]]))).any()


def test_rounding_variance_is_that_of_actual_rounding(rng):
    true = rng.uniform(19.5, 20.5, 100_000)
    assert rounding_variance(20.0, 1.0) == pytest.approx(np.log(20 / true).var(), rel=0.03)
