"""The choices that define a cohort model, and the names of its parameters."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy.special import expit, logit

from tumordyn.cohort.dynamics import Array, Values

Rates = Literal["drifting", "constant"]
Error = Literal["lognormal", "student"]
ErrorSd = Literal["shared", "subject"]


@dataclass(frozen=True)
class CohortModel:
    """Whether rates drift, the law of the log reading error, and who shares its SD."""

    rates: Rates = "drifting"
    error: Error = "student"
    error_sd: ErrorSd = "shared"

    def __post_init__(self) -> None:
        for name, kind in (("rates", Rates), ("error", Error), ("error_sd", ErrorSd)):
            if getattr(self, name) not in get_args(kind):
                allowed = " or ".join(map(repr, get_args(kind)))
                raise ValueError(f"{name} must be {allowed}, not {getattr(self, name)!r}.")

    @property
    def drifting(self) -> bool:
        return self.rates == "drifting"

    @property
    def heavy_tails(self) -> bool:
        return self.error == "student"

    @property
    def effects(self) -> list[str]:
        """Each subject's parameters, in the order of Stan's ``mu``."""
        drift = ["timescale", "drift_sd"] if self.drifting else []
        return ["shrink_rate", "growth_rate", "sensitive_fraction", "baseline", *drift, "error_sd"]

    @property
    def varying(self) -> list[str]:
        """Those that differ between subjects, in the order of Stan's ``omega``."""
        return self.effects if self.error_sd == "subject" else self.effects[:-1]

    @property
    def population(self) -> list[str]:
        """The names of the population parameters."""
        medians = [f"{effect}_median" for effect in self.effects]
        return medians + [f"{effect}_spread" for effect in self.varying]

    def population_from(self, mu: Array, omega: Array) -> dict[str, Array]:
        """Name the population parameters, given Stan's two vectors on the last axis."""
        medians = [from_link(effect, mu[..., k]) for k, effect in enumerate(self.effects)]
        return dict(zip(self.population, [*medians, *np.moveaxis(omega, -1, 0)], strict=True))


def to_link(effect: str, value: Values) -> Array:
    """Return `value` on the scale where `effect` is normal: logit for the fraction, else log."""
    return np.asarray(logit(value) if effect == "sensitive_fraction" else np.log(value))


def from_link(effect: str, value: Values) -> Array:
    """Undo `to_link`."""
    return np.asarray(expit(value) if effect == "sensitive_fraction" else np.exp(value))


def subject_values(population: Mapping[str, Values], effect: str, scores: Array) -> Array:
    """Return `effect` for subjects who lie `scores` (last axis) SDs from the population median."""
    centre = to_link(effect, population[f"{effect}_median"])
    spread = np.asarray(population.get(f"{effect}_spread", 0.0))
    return from_link(effect, np.expand_dims(centre, -1) + np.expand_dims(spread, -1) * scores)
