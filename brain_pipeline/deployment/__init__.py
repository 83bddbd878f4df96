"""Dagster's instance and services: where runs are stored, and where they are executed."""
