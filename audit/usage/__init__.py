"""Real token usage, its cost, and the history in the assistants' transcripts."""
