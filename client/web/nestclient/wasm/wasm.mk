# libnestclient as WebAssembly, with as much of its dependencies as it calls.

WASM := nestclient/wasm
PROTOBUF_C := $(WORK)/protobuf-c-1.4.1
SODIUM := $(WORK)/libsodium-1.0.18
UTF8PROC := $(WORK)/utf8proc-2.8.0
FETCHED := $(WORK)/fetched.stamp
WASI_LIBC_LICENSE ?= /usr/share/doc/wasi-libc/copyright

SODIUM_SOURCES := $(addprefix $(SODIUM)/src/libsodium/, \
	crypto_aead/chacha20poly1305/sodium/aead_chacha20poly1305.c \
	crypto_auth/hmacsha256/auth_hmacsha256.c \
	crypto_core/ed25519/ref10/ed25519_ref10.c \
	crypto_hash/sha256/cp/hash_sha256_cp.c \
	crypto_onetimeauth/poly1305/donna/poly1305_donna.c \
	crypto_onetimeauth/poly1305/onetimeauth_poly1305.c \
	crypto_scalarmult/crypto_scalarmult.c \
	crypto_scalarmult/curve25519/ref10/x25519_ref10.c \
	crypto_scalarmult/curve25519/scalarmult_curve25519.c \
	crypto_stream/chacha20/ref/chacha20_ref.c \
	crypto_stream/chacha20/stream_chacha20.c \
	crypto_verify/sodium/verify.c \
	sodium/utils.c)
THEIR_SOURCES := $(SODIUM_SOURCES) $(PROTOBUF_C)/protobuf-c/protobuf-c.c $(UTF8PROC)/utf8proc.c \
	$(WORK)/proto/nest.pb-c.c
OUR_SOURCES := $(wildcard $(ROOT)/client/*.c $(ROOT)/client/web/$(WASM)/*.c) \
	$(filter-out %.pb-c.c,$(wildcard $(ROOT)/proto/*.c)) \
	$(ROOT)/transport/address.c $(ROOT)/transport/url.c

OUR_OBJECTS := $(OUR_SOURCES:$(ROOT)/%.c=$(WORK)/%.o)
THEIR_OBJECTS := $(THEIR_SOURCES:.c=.o)

WASM_TARGET := --target=wasm32-wasi
WASM_CC := clang $(WASM_TARGET)
# No fused multiply-add: prediction must give the server's very bits.
WASM_CFLAGS := -std=c17 -Os -ffp-contract=off -fno-math-errno -D_GNU_SOURCE \
	-I$(WORK) -I$(ROOT) -I$(WASM)/include \
	$(addprefix -isystem ,$(PROTOBUF_C) $(SODIUM)/src/libsodium/include $(UTF8PROC)) \
	-ffile-prefix-map=$(ROOT)/= -ffile-prefix-map=$(WORK)/=

$(WORK):
	mkdir -p $@

$(FETCHED): ../deps/sources.txt ../deps/fetch.sh | $(WORK)
	../deps/fetch.sh "$(CACHE)/sources" $(WORK)
	touch $@

$(WORK)/config.h: $(ROOT)/configure.ac | $(WORK)
	echo '#define PACKAGE_VERSION "$(VERSION)"' >$@

$(WORK)/proto/nest.pb-c.c: $(ROOT)/proto/nest.proto | $(WORK)
	protoc-c --proto_path=$(ROOT) --c_out=$(WORK) $<

$(filter-out %.pb-c.c,$(THEIR_SOURCES)): $(FETCHED) ;

$(THEIR_OBJECTS): %.o: %.c $(FETCHED) $(WASM)/wasm.mk
	$(WASM_CC) $(WASM_CFLAGS) -w -DCONFIGURED -DNATIVE_LITTLE_ENDIAN -D_WASI_EMULATED_SIGNAL \
		-I$(SODIUM)/src/libsodium/include/sodium -c -o $@ $<

$(OUR_OBJECTS): $(WORK)/%.o: $(ROOT)/%.c $(FETCHED) $(WASM)/wasm.mk \
		$(WORK)/proto/nest.pb-c.c | $(WORK)/config.h
	mkdir -p $(@D)
	$(WASM_CC) $(WASM_CFLAGS) -MMD -MP -c -o $@ $<

-include $(OUR_OBJECTS:.o=.d)

# With the stack first, an overflow traps and overwrites nothing.
$(WORK)/nestclient.wasm: $(OUR_OBJECTS) $(THEIR_OBJECTS) $(WORK)/exports
	$(WASM_CC) -mexec-model=reactor -o $@ $(filter %.o,$^) -Wl,@$(WORK)/exports \
		-Wl,--export=malloc,--export=free,--strip-all,--stack-first,-z,stack-size=262144

$(WORK)/licenses.txt: $(ROOT)/LICENSE $(FETCHED)
	section() { printf '==== %s\n\n' "$$1" && cat "$$2" && echo; } && { \
		section nestd $(ROOT)/LICENSE && \
		section $(notdir $(PROTOBUF_C)) $(PROTOBUF_C)/LICENSE && \
		section $(notdir $(SODIUM)) $(SODIUM)/LICENSE && \
		section $(notdir $(UTF8PROC)) $(UTF8PROC)/LICENSE.md && \
		section wasi-libc $(WASI_LIBC_LICENSE); \
	} >$@
