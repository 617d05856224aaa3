"""The levels, the engine that plays them, and the tasks set in them."""
