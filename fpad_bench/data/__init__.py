"""Annotations, predictions, features and videos, as users have them."""
