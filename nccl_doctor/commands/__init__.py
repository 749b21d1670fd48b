"""What each command does: which sources, in which order."""
