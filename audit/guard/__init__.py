"""The shell guard, and the user's own rules."""
