"""What each study runs, the sweep that records it, its folder on disk, and verification."""
