"""The split file: make, import, verify and audit."""
