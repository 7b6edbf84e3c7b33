version: "2"

linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: var-naming
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The examples are written as people write slow code.
      - path: ^examples/
        linters: [errorlint, modernize]
      # This is source that is copied into extracted benchmarks, which use it.
      - path: ^internal/workload/extract/replay/
        linters: [unused]

formatters:
  enable:
    - gofmt
