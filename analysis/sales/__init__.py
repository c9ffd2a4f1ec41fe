"""Files in, clean sales and their ledger out."""
