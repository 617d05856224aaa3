"""What only the lessons need: their views, the gap, the checks, the lab. Nothing below uses it."""
