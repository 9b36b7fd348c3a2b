"""Puts the written pieces together as .cl files, and checks them."""
