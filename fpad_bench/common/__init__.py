"""Errors, files, hashes and progress, for every layer."""
