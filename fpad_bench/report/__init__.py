"""Tables, figures and the leaderboard page."""
