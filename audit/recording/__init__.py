"""From what a client reports to facts and texts, with every secret taken out."""
