"""What follows from context-specific independences (CSIs), with a graph or without one."""
