"""Draw the figure on the front page and in the README."""

from pathlib import Path

import matplotlib.pyplot as plt

import tumordyn as td
from tumordyn import plots

PATIENT = "P01"

data, truth = td.simulate_trial(seed=1)
fit = td.fit_cohort(data, error="lognormal", error_sd="shared", priors=td.TRIAL_PRIORS, seed=1)
own = truth["knot_subject"] == PATIENT
true, fitted = truth.isel(knot=own), fit["posterior"].to_dataset().isel(knot=own)
weeks = true["knot_time"]

plots.use_theme()
figure, (seen, inferred) = plt.subplots(1, 2, sharey=True, figsize=(8, 3.2))
plots.band(weeks, fitted["sensitive"] + fitted["resistant"], seen)
plots.scans(data[data["subject"] == PATIENT], seen)
seen.set(title="The scans, and the fitted total", ylabel="Tumor volume (mL)", ylim=(0, None))
for name, color, where in [
    ("sensitive", plots.SENSITIVE, (2, 42)),
    ("resistant", plots.RESISTANT, (14, 27)),
]:
    plots.band(weeks, fitted[name], inferred, color)
    plots.truth(weeks, true[name], inferred)
    plots.label(name, *where, inferred, color)
inferred.set(title="The two populations behind it")
figure.supxlabel("Weeks on treatment")
figure.savefig(Path(__file__).parents[1] / "book/_static/overview.png", dpi=150)
