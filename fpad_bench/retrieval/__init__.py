"""Measuring leakage from features alone, by how well items retrieve their own class."""
