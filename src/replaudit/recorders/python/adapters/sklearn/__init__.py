"""Adapters for scikit-learn, and for any estimator in its manner."""
