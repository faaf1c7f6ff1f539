"""The last known state of the trees that calls work in, so that no change needs to be foreseen."""
