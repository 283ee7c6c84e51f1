version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - intrange
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  exclusions:
    rules:
      # A failed write to a terminal or a string builder has nowhere to be reported.
      - linters: [errcheck]
        text: "fmt\\.Fprint"
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
