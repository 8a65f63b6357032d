LINT_VERSION := v2.15.0
LINT_DIR := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/billet/golangci-lint-$(LINT_VERSION)
LINT := $(LINT_DIR)/golangci-lint

.PHONY: build test test-packages test-with-servers test-the-rest test-clients test-sso lint generate dist cluster chaos bench

build:
	go build -o billet ./cmd/billet

# -race also checks pointer arithmetic, which is most of what SQLite's translated C
# does, so that check is off there. (Turning -race itself off there causes false reports.)
GO_TEST := BILLET_TEST_SERVERS=1 go test -race -gcflags='modernc.org/...=-d=checkptr=0' -vet=off -count=1 -p 1 -parallel 4 -timeout 30m
# These start Cassandra or MySQL, so they run one after another. The other packages run beside them.
SERVER_PACKAGES := billet/test/e2e billet/deploy billet/internal/store/cassandra billet/ticket

test:
	@$(MAKE) --no-print-directory --jobs=2 lint test-packages
	@$(MAKE) --no-print-directory --jobs=2 --keep-going test-with-servers test-the-rest

test-packages:
	tools/install-packages.sh test

test-with-servers:
	$(GO_TEST) $(SERVER_PACKAGES)

test-the-rest:
	$(GO_TEST) $(filter-out $(SERVER_PACKAGES),$(shell go list ./...))
	go -C tools/dashboard test -count=1 ./...

# Other shorteners' real clients, which need Node 20 and Python 3.
test-clients:
	cd test/clients && npm ci && python3 -m venv .venv && .venv/bin/pip install --quiet --requirement requirements.txt
	BILLET_TEST_CLIENTS=1 go test -count=1 ./test/clients

# Single sign-on against a real Keycloak.
test-sso:
	tools/install-packages.sh test
	BILLET_TEST_KEYCLOAK=1 go test -count=1 ./test/e2e -run Keycloak

# With the settings of tools/dist.sh, the linters and the tests of the packages compile everything once between them.
lint: export CGO_ENABLED := 0
lint: export GOFLAGS += -trimpath
lint: $(LINT)
	$(LINT) run
	go vet ./...
	cd tools/dashboard && $(LINT) run && go vet ./...

$(LINT):
	GOBIN=$(LINT_DIR) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

generate:
	go -C tools/dashboard run . > deploy/grafana/dashboards/billet.json
	go test ./cmd/billet/cli -run TestTheConfigurationPage -update

dist:
	tools/dist.sh dist linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

cluster:
	@tools/install-packages.sh cluster
	@go run ./tools/cluster

chaos:
	@tools/install-packages.sh chaos
	@go run ./tools/chaos $(CHAOS)

bench:
	@tools/install-packages.sh bench
	@go run ./tools/bench $(BENCH)
