"""Findings become incidents, incidents become letters, and letters get delivered."""
