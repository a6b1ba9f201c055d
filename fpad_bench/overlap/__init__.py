"""How class names relate to a pretraining vocabulary."""
