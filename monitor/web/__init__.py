"""HTTP: pings for automations, /health for monitors, and pages for people."""
