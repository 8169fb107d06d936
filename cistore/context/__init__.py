"""Context-specific independence: CPT trees, vacuous arcs and inference."""
