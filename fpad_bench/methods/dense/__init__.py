"""`dense`: an anchor-free detector over evidence that means the same for every class."""
