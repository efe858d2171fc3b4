"""Is the record right?"""
