"""The Method interface and the baselines."""
