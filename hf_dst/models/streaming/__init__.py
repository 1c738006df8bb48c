"""Our own tracker: it encodes each exchange once and carries a fixed memory for each slot."""
