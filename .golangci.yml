version: "2"

run:
  build-tags: [gms_pure_go]
  timeout: 10m

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - intrange
    - lll
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - (*database/sql.Rows).Close
        - (*database/sql.Stmt).Close
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print.*|print|println|log\.(Print|Fatal|Panic).*|os\.Exit)$
          msg: a library neither prints nor exits
    gocritic:
      disabled-checks: [ifElseChain] # a chain may declare variables, which a switch may not
    staticcheck:
      checks: [all, -QF*, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022] # the defaults, less editors' quick fixes
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-keys-type
        - name: error-return
        - name: error-strings
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
  exclusions:
    rules:
      # Programs print, and so do examples.
      - path: (^|/)(cmd|examples|bench)/|_test\.go$
        linters: [forbidigo]
      # The help of a command's flag is in a struct tag, which cannot be wrapped.
      - source: '`.*help:".*"`$'
        linters: [lll]

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
