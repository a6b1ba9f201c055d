"""What pretraining overlap is worth: between splits, between backbones and between classes."""
