"""Relating class names through WordNet."""
