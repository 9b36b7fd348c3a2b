"""Shows each original beside its translation, by the source map that the output keeps."""
