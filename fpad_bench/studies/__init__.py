"""The demo and the leakage studies: whole experiments, as a user could script them."""
