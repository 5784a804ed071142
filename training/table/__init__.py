"""Fitting table models, with cross-fitted calibration."""
