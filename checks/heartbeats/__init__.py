"""Did it run?"""
