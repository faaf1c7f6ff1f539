"""The one place that knows Claude Code: its hook payloads, the answers it obeys, and its settings."""
