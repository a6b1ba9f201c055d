"""What is not a run: detect, extract, score, and episode files."""
