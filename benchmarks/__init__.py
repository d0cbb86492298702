"""Speed and memory, beside the peers. Run with ``make bench`` on an otherwise idle machine."""
