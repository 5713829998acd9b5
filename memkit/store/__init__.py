"""The files: where they lie, and how they are read and changed."""
