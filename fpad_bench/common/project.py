"""Where the project is published. The leaderboard and the manual both read this."""

#: The address of the public repository, without a last "/". While it is empty, nothing links to it.
REPOSITORY = ""
#: The folder of the built manual that holds the published leaderboard.
LEADERBOARD_IN_MANUAL = "leaderboard"
