"""A module for each task, with its level, rules and plans.

Each module here is found by itself. `studies/built_in.py` says what it may list.
"""
