version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, revive, unconvert, nolintlint]
  exclusions:
    generated: strict
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
