"""File versions, undo and permissions."""
