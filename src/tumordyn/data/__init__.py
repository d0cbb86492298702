"""Files and public data sets, turned into the measurement table."""
