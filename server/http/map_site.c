#include "server/http/map_site.h"

#include <event2/buffer.h>
#include <stdlib.h>
#include <string.h>

#include "server/core/inspect.h"
#include "server/http/live_map.h"

static const struct file {
    const char *path, *type;
    const unsigned char *text;
} files[] = {
    {"/", "text/html; charset=utf-8", map_index_html},
    {"/map.css", "text/css; charset=utf-8", map_css},
    {"/map.js", "text/javascript; charset=utf-8", map_js},
    {"/draw.js", "text/javascript; charset=utf-8", map_draw_js},
};

/* `text` is NULL when memory ran out. */
static bool answer(struct http_request *request, const char *type, const char *text) {
    if (text && evbuffer_add(http_body(request), text, strlen(text)) == 0)
        http_answer(request, HTTP_STATUS_OK, type);
    else
        http_answer_text(request, HTTP_STATUS_UNAVAILABLE, "out of memory");
    return true;
}

/* Five digits place a body to a tenth of a stud, even at the far end of the corridor. */
static bool answer_json(struct http_request *request, json_t *json) {
    char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(5));
    json_decref(json);
    answer(request, "application/json", text);
    free(text);
    return true;
}

static const char *parameter(struct http_request *request, const char *name) {
    const char *value = http_parameter(request, name);
    return value ? value : "";
}

static bool answer_about_room(struct server *server, struct http_request *request,
                              const char *path) {
    struct room_sight sight;
    if (!observe_room(server, parameter(request, "room"), &sight))
        return false;
    if (strcmp(path, "/api/world") == 0)
        return answer_json(request, live_map_world(&sight));
    if (strcmp(path, "/api/room") == 0) {
        uint64_t since = strtoull(parameter(request, "since"), NULL, 10);
        return answer_json(request, live_map_room(server, &sight, since));
    }
    uint32_t index;
    return strcmp(path, "/api/brain") == 0 &&
           inspect_find_creature(sight.room->world, parameter(request, "creature"), &index) &&
           answer_json(request, inspect_brain(server, sight.room, index));
}

bool map_site_answer(struct server *server, uint64_t tick_ns, struct http_request *request,
                     const char *path) {
    for (const struct file *file = files; file < files + sizeof files / sizeof *files; file++)
        if (strcmp(path, file->path) == 0)
            return answer(request, file->type, (const char *)file->text);
    if (strcmp(path, "/api/overview") == 0)
        return answer_json(request, live_map_overview(server, tick_ns));
    return answer_about_room(server, request, path);
}
