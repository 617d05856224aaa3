"""Where decisions come from. Nothing in here touches the engine."""
