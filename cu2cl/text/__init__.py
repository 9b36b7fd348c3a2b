"""Source text below the level of the tree: tokens, directives, macros and edits."""
