"""Runs programs under the probe, and reads or stores what they did."""
