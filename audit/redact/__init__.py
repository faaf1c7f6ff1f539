"""Taking secrets out of whatever is about to be stored."""
