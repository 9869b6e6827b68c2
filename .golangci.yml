version: "2"

run:
  timeout: 20m
  allow-serial-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # Text for a terminal or a buffer: there is nowhere left to report a failure.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # What must reach the disk is synced first, and that error is checked.
      - linters: [errcheck]
        text: 'Error return value of `.*\.Close` is not checked'
      # Tests write func(ctx, in) handlers that ignore one of the two.
      - linters: [revive]
        path: _test\.go
        text: unused-parameter

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
