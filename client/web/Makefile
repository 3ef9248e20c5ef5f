# Builds the npm package and the game. ./dev web installs what this needs, and runs it.
#
#     game      BUILD/web/, the files to serve
#     package   BUILD/sdk/nestclient-VERSION.tgz
#     library   nestclient/dist/, which both are made from

ROOT := ../..
BUILD ?= $(ROOT)/build
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/nestd
WORK := $(BUILD)/wasm
DIST := nestclient/dist
VERSION := $(shell sed -n 's/^AC_INIT(\[.*\], \[\(.*\)\])/\1/p' $(ROOT)/configure.ac)
PATH := $(CURDIR)/node_modules/.bin:$(PATH)

INSTALLED := node_modules/.installed
LIBRARY := $(DIST)/worker.js $(DIST)/nestclient.wasm $(DIST)/licenses.txt
TARBALL := $(BUILD)/sdk/nestclient-$(VERSION).tgz

.PHONY: all game package library
.DELETE_ON_ERROR:
all: game package
game: $(BUILD)/web/main.js
package: $(TARBALL)
library: $(LIBRARY)

include nestclient/wasm/wasm.mk

$(INSTALLED): package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund --prefer-offline
	touch $@

nestclient/src/header.ts $(WORK)/exports &: ../nestclient.h ../bindings/typescript.js \
		../bindings/header.js | $(WORK)
	node ../bindings/typescript.js $< nestclient/src/header.ts $(WORK)/exports

# The Worker is one file, so that a bundler which does not follow it need only copy it.
$(DIST)/worker.js: nestclient/src/header.ts $(wildcard nestclient/src/*.ts) \
		nestclient/tsconfig.json tsconfig.base.json $(INSTALLED)
	rm -f $(DIST)/*.js $(DIST)/*.ts
	tsc --project nestclient --noCheck
	esbuild nestclient/src/worker.ts --bundle --minify --format=esm --target=es2022 \
		--log-level=warning --outfile=$@

$(DIST)/nestclient.wasm: $(WORK)/nestclient.wasm
	install -D -m 644 $< $@

$(DIST)/licenses.txt: $(WORK)/licenses.txt
	install -D -m 644 $< $@

$(TARBALL): $(LIBRARY) nestclient/package.json $(ROOT)/docs/javascript.md $(ROOT)/configure.ac
	rm -rf $(WORK)/package && mkdir -p $(WORK)/package $(@D)
	cp -r nestclient/package.json $(DIST) $(ROOT)/LICENSE $(WORK)/package
	cp $(ROOT)/docs/javascript.md $(WORK)/package/README.md
	cd $(WORK)/package && npm pkg set version=$(VERSION) && \
		npm pack --silent --pack-destination "$(abspath $(@D))" >/dev/null

# Folders are listed too, so that taking a file away counts as a change.
$(BUILD)/web/main.js: $(LIBRARY) tools/game.js $(shell find game/)
	node tools/game.js game $(@D)
