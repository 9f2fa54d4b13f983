version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, revive, unconvert]
  settings:
    misspell:
      locale: UK
      mode: restricted
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-return
        - name: context-as-argument
        - name: indent-error-flow
formatters:
  enable: [gofmt]
