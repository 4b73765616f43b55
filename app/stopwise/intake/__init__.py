"""Users' files to items."""
