"""Every question that the product asks of its tables, by name. `history` suits journal and server alike."""
