"""From tables of episodes to estimates and tests. `stats` has their public names."""
