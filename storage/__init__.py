"""Where events are kept: the journal, the tables derived from it, and the server."""
