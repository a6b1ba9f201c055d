"""`fpad-plus`: F-PAD with our own cues, second stage and score. It is not the paper's method."""
