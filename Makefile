# The repository's Go modules. The examples' vendor SDKs stay out of the library's.
MODULES := . examples/agents
# The race detector needs cgo. Expanded late, after deps has had its chance to install a compiler.
RACE = $(if $(CI)$(filter 1,$(shell go env CGO_ENABLED)),-race)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: build deps test lint cross bench soak api dist

build: ## build ./sluice
	CGO_ENABLED=0 go build -trimpath ./cmd/sluice

deps: ## install the programs and npm packages that the tests drive
	bash .ci/deps

# No result is cached: Go cannot see when a binary that a test builds has changed.
test: deps ## run every test, with the race detector
	set -e; for module in $(MODULES); do go -C $$module test $(RACE) -count 1 -timeout 40m ./...; done

lint: ## check all Go, Python and JavaScript
	bash .ci/lint $(MODULES)

cross: ## check that everything builds for macOS and Windows, without cgo
	set -e; for target in darwin/arm64 windows/amd64; do for module in $(MODULES); do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go -C $$module build ./...; done; done

bench: ## time Sluice beside its peers; BENCH='-short -only budget' passes flags
	bash bench/run.sh $(BENCH)

soak: deps ## run the full soak; SOAK='-cells 20000' makes it smaller
	go test ./internal/soak -run TestSoak -count 1 -v -timeout 3h -sessions 1000 -cells 100000 -faults 30 $(SOAK)

api: ## write api.txt, the listing of the exported API
	go test ./internal/project -run TestAPI -count 1 -update

dist: ## build release archives in dist/
	go run ./internal/dist -version '$(VERSION)' $(TARGETS)
