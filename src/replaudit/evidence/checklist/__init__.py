"""The facts about a package that data editors ask for."""
