"""Setting other programs up to use sayou."""
