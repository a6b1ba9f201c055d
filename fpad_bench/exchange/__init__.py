"""Files for other code bases, and scoring what they send back."""
