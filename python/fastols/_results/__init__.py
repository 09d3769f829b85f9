"""What is asked of a fitted model beyond predictions: summaries, intervals and scores."""
