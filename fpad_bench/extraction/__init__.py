"""Making feature folders: from videos, and the shipped ones from captions."""
