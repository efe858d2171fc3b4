"""Is an agent's task getting anywhere?"""
