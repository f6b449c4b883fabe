"""The provenance graph, as the page draws it."""
