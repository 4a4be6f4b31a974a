- id: gitmcp-check
  name: gitmcp check
  description: Checks Python and TypeScript against the locked versions of their libraries.
  entry: gitmcp check
  language: python
  files: \.(pyi?|[cm]?[jt]s|[jt]sx)$
  # One process, so that each package is indexed once.
  require_serial: true
