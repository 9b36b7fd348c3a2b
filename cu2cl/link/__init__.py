"""Relocatable device code: joins the device halves of units that need each other."""
