"""Which facts a conversation loses, and whether a model can guess them. No DOOM in here."""
