"""Ways to choose C, and what they share."""
