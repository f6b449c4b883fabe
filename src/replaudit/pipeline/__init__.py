"""The steps of an audit, joined in `steps.py`, and the folder that they fill."""
