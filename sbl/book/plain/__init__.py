"""Plain notebooks for readers, generated from the book's pages. They need no Jupyter extension."""
