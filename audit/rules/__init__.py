"""What rules are, which of them are on, and how their verdicts combine."""
