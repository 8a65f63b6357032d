version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        # A failed write to a terminal has nowhere to be reported.
        - fmt.Fprintf
        - fmt.Fprintln
        # Closing what was only read loses nothing.
        - (io.ReadCloser).Close
        - (*database/sql.Rows).Close
    # Imports run one way: cmd > cli > app > roles > transfer > clicks, feed, page, peer, qr > store > link.
    # Each rule lists what a layer may not import. Tests, testbed and tools are exempt.
    depguard:
      rules:
        client:
          files: ["**/client/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        link:
          files: ["**/internal/link/*.go", "**/internal/backoff/*.go", "**/schema/*.go", "!$test"]
          deny: [{pkg: billet/, desc: this is the bottom layer}]
        trust:
          files: ["**/internal/trust/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, billet/internal/link]
        store:
          files: ["**/internal/store/**/*.go", "**/internal/store/*.go", "!**/storetest/*.go", "!$test"]
          list-mode: lax
          allow: [billet/internal/link, billet/internal/backoff, billet/internal/trust, billet/internal/store$, billet/schema]
          deny: [{pkg: billet/, desc: a store holds no rules}]
        shared:
          files: ["**/internal/clicks/*.go", "**/internal/feed/*.go", "**/internal/peer/*.go", "**/internal/qr/*.go", "**/internal/page/*.go", "!$test"]
          list-mode: lax
          allow: [billet/internal/link, billet/internal/backoff, billet/internal/store$]
          deny: [{pkg: billet/, desc: this lies below the roles}]
        transfer:
          files: ["**/internal/transfer/*.go", "!$test"]
          list-mode: lax
          allow: [billet/internal/link, billet/internal/clicks, billet/client]
          deny: [{pkg: billet/, desc: a format knows no store and no rules}]
        ticket:
          files: ["**/ticket/*.go", "!$test"]
          list-mode: lax
          allow: [billet/internal/link, billet/internal/backoff, billet/internal/trust, billet/schema]
          deny: [{pkg: billet/, desc: no role imports another}]
        redirector:
          files: ["**/redirector/*.go", "!$test"]
          list-mode: lax
          allow: [billet/internal/link, billet/internal/backoff, billet/internal/store$, billet/internal/clicks, billet/internal/feed, billet/internal/page, billet/internal/peer]
          deny: [{pkg: billet/, desc: no role imports another or names a concrete store}]
        creator:
          files: ["**/creator/*.go", "**/creator/**/*.go", "!$test"]
          list-mode: lax
          allow: [billet/internal/link, billet/internal/backoff, billet/internal/store$, billet/internal/clicks, billet/internal/feed, billet/internal/page, billet/internal/peer, billet/internal/qr, billet/internal/transfer, billet/creator, billet/client]
          deny: [{pkg: billet/, desc: no role imports another or names a concrete store}]
        app:
          files: ["**/internal/app/*.go", "!$test"]
          deny: [{pkg: billet/internal/cli, desc: cli lies above app}, {pkg: billet/internal/testbed, desc: not part of the product}]
        cli:
          files: ["**/internal/cli/*.go", "**/cmd/billet/*.go", "!$test"]
          list-mode: lax
          allow: [billet/internal/cli, billet/internal/app, billet/internal/link, billet/internal/transfer, billet/client, billet/schema]
          deny: [{pkg: billet/, desc: only app builds roles and stores}]
        gocql:
          files: [$all, "!**/internal/store/cassandra/*.go", "!**/internal/testbed/*.go", "!**/tools/**", "!$test"]
          deny: [{pkg: github.com/gocql/gocql, desc: only store/cassandra speaks CQL}]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
