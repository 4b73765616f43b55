"""From answers to labels; annotators' figures; doubtful labels."""
