"""Items to the arrays that learners read."""
