import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(20270102)


@pytest.fixture
def ragged():
    """Every awkward kind of subject that a real table has."""
    rows = [
        ("two scans before treatment", [-20, -6, 30, 61, 95], [30, 33, 21, 12, 17]),
        ("long gap", [0, 28, 150], [48, 40, 66]),
        ("vanishes and returns", [-3, 29, 58, 90, 121], [14, 7, -5, -4, 9]),
        ("no baseline", [35, 64], [25, 23]),
        ("baseline only", [0], [52]),
        ("before treatment only", [-9], [19]),
        ("never seen", [0, 31], [-5, -5]),
        ("read twice", [0, 33, 33], [61, 44, 47]),
    ]
    table = pd.DataFrame(
        [
            (name, float(time), float(abs(size)), size < 0)
            for name, times, sizes in rows
            for time, size in zip(times, sizes, strict=True)
        ],
        columns=["subject", "time", "size", "censored"],
    )
    return table.assign(replicate=table.groupby(["subject", "time"]).cumcount())
