/* The live map over HTTP: the page's files, and the JSON under /api/ that the page polls. That
 * holds no secret and no player's address. */
#ifndef SERVER_HTTP_LIVE_MAP_H
#define SERVER_HTTP_LIVE_MAP_H

#include "server/core/server.h"
#include "server/http/http.h"

/* False, with nothing answered, if the map has no such path, room or creature. `tick_ns` is the
 * time that all ticks so far have taken. */
bool live_map_answer(struct server *server, uint64_t tick_ns, struct http_request *request,
                     const char *path);

/* The files in server/http/map/, as strings that the build compiles in. */
extern const unsigned char map_index_html[], map_css[], map_js[], map_draw_js[];

#endif
