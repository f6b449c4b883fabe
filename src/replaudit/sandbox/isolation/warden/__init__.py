"""The process that confines a command with Landlock, and does what Landlock cannot.

It starts before every script, so it imports nothing else of replaudit.
"""
