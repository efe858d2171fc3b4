"""What AI agents post: their claims, and where their tasks stand."""
