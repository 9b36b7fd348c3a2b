"""The translated tree: its files, its two builds, and how it reaches the disk."""
