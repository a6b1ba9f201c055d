"""The result and prediction files, and their checks."""
