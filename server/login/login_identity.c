/* Who a login is: a studio's account, a guest who has been here before, or a new one. */
#include <sodium.h>
#include <string.h>

#include "server/accounts/account.h"
#include "server/accounts/names.h"
#include "server/fleet/redirect_token.h"
#include "server/login/login_state.h"

static bool identify_by_pass(struct login *login) {
    const struct server *server = login->server;
    if (!login->has_pass ||
        !pass_read(server->key, login->pass, server_unix_ms(server), &login->credential))
        return false;
    login->admission.name[0] = '\0'; /* they keep the one that the studio may have given them */
    return true;
}

static Nest__Goodbye__Reason identify_by_token(struct login *login) {
    static const Nest__Goodbye__Reason refusals[] = {
        [TOKEN_MALFORMED] = GOODBYE(TOKEN_MALFORMED),
        [TOKEN_WRONG_ALGORITHM] = GOODBYE(TOKEN_WRONG_ALGORITHM),
        [TOKEN_BAD_SIGNATURE] = GOODBYE(TOKEN_BAD_SIGNATURE),
        [TOKEN_EXPIRED] = GOODBYE(TOKEN_EXPIRED),
        [TOKEN_WRONG_AUDIENCE] = GOODBYE(TOKEN_WRONG_AUDIENCE),
    };
    const struct server *server = login->server;
    if (!server->tokens)
        return GOODBYE(NO_TOKENS);
    struct token_claims claims;
    enum token_verdict verdict =
        token_check(server->tokens, login->token, server_unix_ms(server), &claims);
    if (verdict == TOKEN_EXPIRED && identify_by_pass(login))
        return ADMITTED;
    if (verdict != TOKEN_GOOD)
        return refusals[verdict];

    /* The studio's word on a name goes before the client's. */
    if (claims.name[0] != '\0' && !player_name_clean(claims.name, login->admission.name))
        return GOODBYE(BAD_NAME);
    memcpy(login->account, claims.account, sizeof claims.account);
    login->credential = credential_of_account(claims.account);
    login->may_create = login->is_proven_afresh = true;
    return ADMITTED;
}

static Nest__Goodbye__Reason identify_guest(struct login *login) {
    if (!login->server->settings->auth.guests)
        return GOODBYE(NO_GUESTS);
    if (!login->has_secret) {
        randombytes_buf(login->secret, SECRET_BYTES);
        login->admission.new_secret = login->secret;
        login->may_create = true;
    }
    login->credential = credential_of_secret(login->secret);
    return ADMITTED;
}

Nest__Goodbye__Reason login_identify(struct login *login) {
    return login->token[0] != '\0' ? identify_by_token(login) : identify_guest(login);
}
