"""`verify --sanitize`: the translation, run under Oclgrind."""
