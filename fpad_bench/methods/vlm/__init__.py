"""A video language model behind a chat server, as a method."""
