"""The rule table: loading, validation and look-up."""
