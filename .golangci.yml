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
    # Imports run one way: cmd > roles (creator, redirector, ticket) > internal > client, schema.
    # Tests, test/ and tools/ are exempt.
    depguard:
      rules:
        client-and-schema-stand-alone:
          files: ["${config-path}/{client,schema}/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
        internal-lies-below-the-roles:
          files: ["${config-path}/internal/**", "!$test"]
          list-mode: lax
          allow: [billet/internal/, billet/client, billet/schema]
          deny: [{pkg: billet/, desc: internal lies below the roles}]
        a-store-holds-no-rules:
          files: ["${config-path}/internal/{store,link}/**", "!**/storetest/**", "!$test"]
          list-mode: lax
          allow: [billet/internal/link, billet/internal/backoff, billet/internal/tlsconfig, billet/internal/store$, billet/schema]
          deny: [{pkg: billet/, desc: link and the stores are the bottom layer}]
        roles-stay-apart:
          files: ["${config-path}/{creator,redirector,ticket}/**", "!$test"]
          deny: [{pkg: billet/cmd, desc: cmd lies above the roles}]
        only-app-names-a-database:
          files: ["${config-path}/{cmd,creator,redirector,ticket,internal}/**", "!${config-path}/{cmd/billet/app,internal/store}/**", "!$test"]
          deny:
            - {pkg: billet/internal/store/, desc: only app names a concrete store}
            - {pkg: github.com/gocql/gocql, desc: only store/cassandra speaks CQL}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
