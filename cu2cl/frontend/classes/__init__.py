"""Spells out what C++ does unasked for an object, from its construction to its end."""
