"""Per-video feature arrays, their time grid and their pretraining lineage."""
