"""scikit-learn estimators: each validates its input, calls `sbl.inference` and keeps the result."""
