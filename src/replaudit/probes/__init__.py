"""Checks on the values of the data: does a suspicion matter?"""
