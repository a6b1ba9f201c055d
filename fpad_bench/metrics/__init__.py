"""Matching, average precision and the bootstrap: arrays in, arrays out."""
