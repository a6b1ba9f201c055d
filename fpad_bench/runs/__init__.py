"""Runs, sweeps and the result store."""
