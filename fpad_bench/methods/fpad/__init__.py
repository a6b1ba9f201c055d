"""F-PAD, from "Revisiting Few-shot Activity Detection with Class Similarity Control"."""
