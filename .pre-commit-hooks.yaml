# Hooks for the pre-commit framework. docs/check.md says how to use them.
- id: stacklore
  name: stacklore check
  description: Fails on a mistake that a lesson describes. Builds stacklore with cargo.
  entry: stacklore check --strict
  language: rust
  types: [text]
  require_serial: true
- id: stacklore-system
  name: stacklore check
  description: Fails on a mistake that a lesson describes. Runs the stacklore that is on PATH.
  entry: stacklore check --strict
  language: system
  types: [text]
  require_serial: true
