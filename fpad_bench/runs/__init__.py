"""One run: prepare, train, test."""
