"""Two compartments: dynamics, priors, simulation and fitting."""
