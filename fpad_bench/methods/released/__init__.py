"""What opens the models that earlier releases saved. No method of today needs it."""
