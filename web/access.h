/* Who a request comes from: a token in its Authorization header, or a browser's login.
 * Threads: any; the logins have a lock. */
#pragma once

#include "web/request.h"
#include "web/token.h"

typedef struct Access Access;

/* Makes the tokens that are required and absent. The directory must outlive the result. */
Access *access_new(const char *store_directory, bool token_required, bool tls, GError **error);
void access_free(Access *access);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Access, access_free)

/* ROLE_FULL for everyone where no token is required. */
Role access_role(Access *access, const Request *request);

/* The answer to a request that has ROLE_NONE. */
Reply access_refusal(const Request *request);

/* Tells the role, logs in or logs out. May set *cookie to a value for Set-Cookie. */
Reply access_session(Access *access, const Request *request, Role role, char **cookie);
