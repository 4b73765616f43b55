"""What the API does, one transaction to a function. Nothing here trains."""
