"""The mathematics, as functions on arrays: one method a file."""
