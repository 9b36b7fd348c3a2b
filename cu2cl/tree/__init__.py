"""The typed tree that front ends produce and passes transform."""
