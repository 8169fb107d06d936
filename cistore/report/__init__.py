"""Results as documents, and documents as text. Nothing here prints."""
