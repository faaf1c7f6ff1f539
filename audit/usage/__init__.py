"""Real token usage, its cost, and the history in Claude Code's transcripts."""
