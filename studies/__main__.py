"""Run the named studies, or all of them, and store their summaries in the package."""

import json
import sys

from studies import coverage, reading_error
from tumordyn.studies import RESULTS

STUDIES = {"coverage": coverage.run, "reading_error": reading_error.run}

for name in sys.argv[1:] or STUDIES:
    settings, table = STUDIES[name]()
    print(settings, table.to_string(index=False), sep="\n")
    stored = {"settings": settings, "rows": table.round(4).to_dict("records")}
    (RESULTS / f"{name}.json").write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")
