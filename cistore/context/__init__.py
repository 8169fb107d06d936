"""Context-specific independence: CPT trees and vacuous arcs."""
