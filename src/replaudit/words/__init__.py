"""The words that authors use, as data: one TOML file a language."""
