"""Delimited text as people save it: the one reader for annotations, predictions and classes."""
