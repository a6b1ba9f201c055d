"""Tracks, episodes, what a method may see, and leakage status."""
