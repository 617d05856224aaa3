"""All that is about our own tasks and lessons. The rest of the kit works without this folder."""
