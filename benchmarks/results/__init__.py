"""What users leave with: the review list against cleanlab, and large exports."""
