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
        # These return the refusal for whoever wants to show it, and cannot fail.
        - (*billet/internal/requests.Record).Refuse
        - (*billet/internal/requests.Record).CountRefusal
        # Closing what was only read loses nothing.
        - (io.ReadCloser).Close
        - (*database/sql.Rows).Close
    # Imports run one way: cmd > the roles (creator, redirector, ticket) > internal > client, schema.
    # Where allow and deny both match an import, the longer one wins. Tests, their
    # helper packages, test/ and tools/ are exempt.
    depguard:
      rules:
        cmd:
          files: ["${config-path}/cmd/**", "!$test"]
          deny: [{pkg: billet/test, desc: test rigs are not part of the product}]
        creator:
          files: ["${config-path}/creator/**", "!$test"]
          list-mode: lax
          allow: [billet/creator, billet/internal/, billet/client]
          deny: [{pkg: billet/, desc: no role imports another}]
        transports:
          files: ["${config-path}/creator/*/**", "!$test"]
          deny:
            - {pkg: billet/creator/api, desc: "only creator imports a transport; what they share is in httpx"}
            - {pkg: billet/creator/web, desc: "only creator imports a transport; what they share is in httpx"}
        compat:
          files: ["${config-path}/creator/*/**", "!${config-path}/creator/compat/**", "!$test"]
          deny: [{pkg: billet/creator/compat, desc: "only creator imports a transport; what they share is in httpx"}]
        redirector:
          files: ["${config-path}/redirector/**", "!$test"]
          list-mode: lax
          allow: [billet/redirector, billet/internal/]
          deny: [{pkg: billet/, desc: no role imports another}]
        internal-and-ticket:
          files: ["${config-path}/{internal,ticket}/**", "!**/clickstest/**", "!$test"]
          list-mode: lax
          allow: [billet/internal/, billet/client, billet/schema]
          deny: [{pkg: billet/, desc: this imports only what lies below the roles}]
        link-and-stores:
          files: ["${config-path}/internal/{link,store}/**", "!**/{linktest,storetest}/**", "!$test"]
          list-mode: lax
          allow: [billet/internal/link, billet/internal/account, billet/internal/units, billet/internal/backoff, billet/internal/checkup, billet/internal/eventlog, billet/internal/folding, billet/internal/tlsconfig, billet/internal/tracing, billet/internal/store$, billet/internal/store/cassandra/index, billet/schema]
          deny: [{pkg: billet/, desc: link and the stores are the bottom of internal}]
        client-and-schema:
          files: ["${config-path}/{client,schema}/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
        databases:
          files: ["${config-path}/{cmd,creator,redirector,ticket,internal}/**", "!**/{cmd/billet/app,internal/store,creatortest}/**", "!$test"]
          deny:
            - {pkg: billet/internal/store/, desc: only app names a concrete store}
            - {pkg: github.com/gocql/gocql, desc: only internal/store/cassandra speaks CQL}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
