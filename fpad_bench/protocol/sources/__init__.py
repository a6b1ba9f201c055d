"""Where clips come from: the only place where a video's id meets its content."""
