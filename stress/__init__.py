"""A bad day, on purpose. docs/reliability.md says what each part does."""
