"""From records and estimates to figures and widgets. `show` has their public names."""
