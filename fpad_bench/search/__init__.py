"""Searching one video for activities."""
