"""One colour-blind-safe palette (Okabe and Ito's) and one look for every figure."""

import matplotlib as mpl
from cycler import cycler

SENSITIVE = "#0072B2"
RESISTANT = "#D55E00"
TOTAL = "#009E73"
DATA = "#1A1A1A"
MUTED = "#808080"
ACCENT = "#CC79A7"


def use_theme() -> None:
    """Apply the book's look to the figures that follow."""
    mpl.rcParams.update(
        {
            "figure.figsize": (7.0, 3.4),
            "figure.dpi": 110,
            # An opaque background keeps dark ink legible on a dark page.
            "figure.facecolor": "white",
            "figure.constrained_layout.use": True,
            "axes.prop_cycle": cycler(color=[TOTAL, SENSITIVE, RESISTANT, ACCENT, "#E69F00"]),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": 10,
            "axes.titlelocation": "left",
            "figure.labelsize": 10,
            "font.size": 10,
            "legend.frameon": False,
            "legend.fontsize": 9,
            "lines.linewidth": 1.8,
        }
    )
