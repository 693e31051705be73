"""What the settings are, where their values come from, and which values they take."""
