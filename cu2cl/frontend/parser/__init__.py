"""Has clang parse a unit, and explains its errors."""
