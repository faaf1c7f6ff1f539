"""The server, as the user configures it."""
