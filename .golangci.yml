version: "2"

linters:
  default: standard
  enable: [errorlint, gocritic, misspell, revive, unconvert]
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
