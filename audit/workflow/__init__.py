"""Rules that read the journal, and the delivery gate."""
