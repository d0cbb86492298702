"""Studies that need many fits. Each module's ``run`` returns its settings and a small table."""
