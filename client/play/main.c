/* nestplay: joins a server, then hears, steers and draws once a frame until the window closes. */
#include "client/play/frame_stats.h"
#include "client/play/game.h"
#include "client/play/guest.h"
#include "client/play/hud.h"
#include "client/play/options.h"
#include "client/play/scene.h"
#include "client/play/window.h"

#include <stdio.h>
#include <stdlib.h>

/* How long the window stays to show why a game ended. */
#define LAST_WORDS_SECONDS 2.5

#define LEADERBOARD_SECONDS 5.0

struct session {
    struct play_options options;
    struct guest guest;
    struct window window;
    struct nest_socket *socket;
    struct game game;
    struct frame_stats stats;
    bool has_joined, is_quitting, has_failed;
    double joined_seconds, closed_seconds, leaderboard_seconds;
};

static double now_seconds(void) {
    return (double)SDL_GetPerformanceCounter() / (double)SDL_GetPerformanceFrequency();
}

static uint64_t to_ms(double seconds) {
    return (uint64_t)(seconds * 1000);
}

static struct nest_status status_of(const struct session *session) {
    struct nest_status status;
    nest_client_status(session->game.client, &status);
    return status;
}

static bool load_guest(struct session *session) {
    const struct play_options *options = &session->options;
    return guest_load(&session->guest, options->server) &&
           (!options->imports_secret || guest_import(&session->guest)) &&
           (!options->replaces_secret || guest_begin_replacing(&session->guest));
}

static bool start_joining(struct session *session, struct nest_address server) {
    const struct guest *guest = &session->guest;
    struct nest_options options = {
        .server = server,
        .name = session->options.name,
        .room = session->options.room,
        .secret = guest->is_known || guest->is_imported ? guest->secret : NULL,
        .server_key = guest->is_known ? guest->server_key : NULL,
    };
    enum nest_error error = nest_socket_create(1, &session->socket);
    if (error == NEST_OK)
        error = nest_client_connect(session->socket, &options, to_ms(now_seconds()),
                                    &session->game.client);
    if (error == NEST_OK && guest->has_next_secret)
        error = nest_client_replace_secret(session->game.client, guest->next_secret);
    if (error != NEST_OK)
        fprintf(stderr, "nestplay: %s: %s\n", session->options.server, nest_error_text(error));
    return error == NEST_OK;
}

static void explain_closing(struct session *session, const struct nest_event *event) {
    session->closed_seconds = session->game.seconds;
    if (event->change == NEST_OK)
        return;
    session->has_failed = true;
    fprintf(stderr, "nestplay: %s: %s\n", session->options.server, event->text);
    if (event->number == NEST_GOODBYE_WRONG_SECRET)
        fputs("nestplay: the server's operator can give you a new secret, for --import-secret\n",
              stderr);
    if (event->change == NEST_ERROR_WRONG_KEY || event->number == NEST_GOODBYE_WRONG_SECRET ||
        event->number == NEST_GOODBYE_PROFILE_GONE)
        fprintf(stderr, "nestplay: to start there as a new guest, rename %s\n",
                session->guest.path);
}

static void hear_server(struct session *session) {
    struct game *game = &session->game;
    nest_socket_receive(session->socket, to_ms(game->seconds));
    game->map = nest_client_map(game->client);
    game->rules = nest_client_rules(game->client);
    game->profile = nest_client_profile(game->client);
    game->view = NULL;
    for (struct nest_event event; nest_client_next_event(game->client, &event);) {
        if (event.kind == NEST_EVENT_CLOSED)
            explain_closing(session, &event);
        if (event.kind == NEST_EVENT_JOINED && !session->has_joined) {
            session->has_joined = true;
            session->joined_seconds = game->seconds;
            if (!guest_keep(&session->guest, game->client))
                session->has_failed = session->is_quitting = true;
        }
        news_hear(game, &event);
        effects_hear(game, &event);
        controls_hear(game, &event);
    }
    if (game->seconds >= session->leaderboard_seconds &&
        nest_client_request_leaderboard(game->client))
        session->leaderboard_seconds = game->seconds + LEADERBOARD_SECONDS;
}

static void hear_player(struct session *session) {
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (event.type == SDL_QUIT)
            session->is_quitting = true;
        else if (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_F11 && !event.key.repeat)
            window_toggle_full_screen(&session->window);
        else
            controls_handle(&session->game, &event);
    }
    double stats_seconds = session->options.frame_stats_seconds;
    if (stats_seconds > 0 && session->has_joined &&
        session->game.seconds >= session->joined_seconds + stats_seconds)
        session->is_quitting = true;
}

static void draw(struct session *session) {
    struct game *game = &session->game;
    double began = now_seconds();
    if (!window_begin_frame(&session->window)) {
        session->has_failed = session->is_quitting = true;
        return;
    }
    uint32_t figures = 0;
    game->view = nest_client_view(game->client, to_ms(game->seconds));
    if (game->view) {
        controls_watch(game);
        camera_follow(game);
        figures = scene_draw(game);
        hud_draw(game);
    }
    hud_draw_link(game, session->options.server);
    window_present(&session->window);
    if (game->view)
        frame_stats_add(&session->stats, now_seconds() - began, figures);
}

static bool is_over(const struct session *session) {
    if (session->is_quitting)
        return true;
    return status_of(session).state == NEST_CLOSED &&
           (!session->has_joined ||
            session->game.seconds > session->closed_seconds + LAST_WORDS_SECONDS);
}

static void play(struct session *session) {
    struct game *game = &session->game;
    double next_frame = game->seconds = now_seconds();
    while (!is_over(session)) {
        double now = now_seconds();
        game->frame_seconds = now - game->seconds;
        game->seconds = now;
        hear_server(session);
        hear_player(session);
        for (uint32_t due = nest_client_inputs_due(game->client, to_ms(now)); due > 0; due--)
            controls_send_input(game);
        nest_socket_flush(session->socket, to_ms(now));
        draw(session);

        now = now_seconds();
        next_frame = SDL_max(next_frame + window_frame_seconds(&session->window), now);
        SDL_Delay((Uint32)to_ms(next_frame - now));
    }
}

/* A goodbye that arrives spares the character its wait in the room. */
static void leave(struct session *session) {
    if (status_of(session).state != NEST_PLAYING)
        return;
    SDL_HideWindow(session->window.handle);
    nest_client_leave(session->game.client);
    while (status_of(session).state == NEST_LEAVING) {
        nest_socket_flush(session->socket, to_ms(now_seconds()));
        SDL_Delay(5);
        nest_socket_receive(session->socket, to_ms(now_seconds()));
    }
    nest_socket_flush(session->socket, to_ms(now_seconds()));
}

int main(int argc, char **argv) {
    static struct session session;
    session.options = play_options_parse(argc, argv);
    struct nest_address server;
    char why[TEXT_MAX_BYTES];
    if (nest_resolve(session.options.server, &server, why, sizeof why) != NEST_OK) {
        fprintf(stderr, "nestplay: --connect: %s\n", why);
        return EXIT_USAGE;
    }

    bool good =
        load_guest(&session) && window_open(&session.window) && start_joining(&session, server);
    if (good) {
        session.game.canvas = &session.window.canvas;
        session.game.text = session.window.text;
        session.game.verbose = session.options.verbose;
        play(&session);
        leave(&session);
        good = !session.has_failed;
    }
    if (good && session.options.frame_stats_seconds > 0)
        good = frame_stats_print(&session.stats);
    if (session.socket)
        nest_socket_destroy(session.socket);
    window_close(&session.window);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
