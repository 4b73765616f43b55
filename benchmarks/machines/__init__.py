"""What machines' answers save, for a model and for a certificate."""
