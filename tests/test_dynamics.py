import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.optimize import brentq, minimize_scalar

import tumordyn as td

rates = st.floats(0.01, 2)
fractions = st.floats(0.01, 0.999)


@given(rates, rates, fractions)
def test_populations_solve_the_ode(ks, kg, f0):
    times = np.linspace(0, 5, 6)
    solved = solve_ivp(
        lambda t, y: y * [-ks, kg], (0, 5), [f0, 1 - f0], t_eval=times, rtol=1e-9, atol=1e-12
    )
    np.testing.assert_allclose(td.populations(times, ks, kg, f0), solved.y, rtol=1e-5)


def test_one_step_is_exact_where_euler_is_not():
    # Euler would give 1 - 0.6 = 0.4 and 1 + 0.1 = 1.1.
    np.testing.assert_allclose(np.exp(td.advance(0, 0, 0.3, 0.05, 2)), [0.5488116, 1.1051709])


def test_nothing_is_killed_before_treatment():
    sensitive, resistant = td.populations(-10, 0.3, 0.05, 0.9, baseline=100)
    assert sensitive + resistant == pytest.approx(100 * np.exp(-0.5))
    assert sensitive / resistant == pytest.approx(9)


def test_ou_form_equals_the_ar1_on_a_regular_grid():
    timescale, drift_sd = -2 / np.log(0.7), 0.15 / np.sqrt(1 - 0.7**2)
    np.testing.assert_allclose(td.ar1_coefficients(2, timescale, drift_sd), [0.7, 0.15])
    assert td.drift(1.0, 2.0, 2, timescale, drift_sd) == pytest.approx(0.7 + 0.3)


@given(st.floats(0.1, 20), st.floats(0.1, 20), st.floats(0.5, 50))
def test_two_short_drifts_make_one_long_one(first, second, timescale):
    (phi1, sd1), (phi2, sd2) = (td.ar1_coefficients(dt, timescale, 0.4) for dt in (first, second))
    whole = td.ar1_coefficients(first + second, timescale, 0.4)
    np.testing.assert_allclose(whole, [phi1 * phi2, np.hypot(phi2 * sd1, sd2)])


@given(st.floats(0.2, 2), st.floats(0.01, 0.1), st.floats(0.5, 0.999))
def test_milestones_match_numerical_search(ks, kg, f0):
    def total(t):
        return f0 * np.exp(-ks * t) + (1 - f0) * np.exp(kg * t)

    nadir = minimize_scalar(total, bounds=(0, 200), method="bounded").x
    assert td.nadir_time(ks, kg, f0) == pytest.approx(nadir, abs=1e-3)
    assert td.regrowth_time(ks, kg, f0) == pytest.approx(
        brentq(lambda t: total(t) - 1, nadir, 2000)
    )


@pytest.mark.parametrize("milestone", [td.nadir_time, td.regrowth_time])
def test_milestones_of_tumors_that_only_grow_or_only_shrink(milestone):
    times = milestone([0.1, 0.3, 0.3, 0.3], [0.2, 0.05, 0.05, 0.0], [0.5, 0.0, 1.0, 0.9])
    np.testing.assert_array_equal(times, [0, 0, np.inf, np.inf])
