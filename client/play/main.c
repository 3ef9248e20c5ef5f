/* nestplay: joins a server, then reads events, sends input and draws until the window closes. */
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/play/draw.h"
#include "client/play/guest.h"
#include "client/play/window.h"
#include "config.h"

/* ---- The command line */

struct play_options {
    const char *server, *name, *room;
    bool verbose, replaces_secret, imports_secret;
    double frame_stats_seconds; /* 0: play until the window is closed */
};

#define DEFAULT_SERVER "127.0.0.1:27450"

enum { EXIT_USAGE = 2 };
enum { NAME_MAX_BYTES = 96, ROOM_MAX_BYTES = 32, SERVER_MAX_BYTES = 200, STATS_MAX_SECONDS = 3600 };

static const char usage[] =
    "Usage: nestplay [OPTION...]\n"
    "Plays on a nestd server, in a window. The controls are shown along its bottom edge.\n"
    "\n"
    "  --connect HOST:PORT     the server (" DEFAULT_SERVER ")\n"
    "  --name NAME             what others see (the name you had, or one the server picks)\n"
    "  --room ROOM             friends who name the same room play together (any public room)\n"
    "  --replace-secret        change your secret, so that no copy of the old one works\n"
    "  --import-secret         read from stdin a secret that the server's operator gave you\n"
    "  --verbose               tell on stderr what happens to you\n"
    "  --frame-stats SECONDS   play that long, then print what drawing cost, as JSON\n"
    "  --help, --version\n"
    "\n"
    "Who you are on each server is kept in $XDG_STATE_HOME/nestplay (~/.local/state/nestplay).\n";

static const struct option long_options[] = {
    {"connect", required_argument, NULL, 'c'},     {"name", required_argument, NULL, 'n'},
    {"room", required_argument, NULL, 'r'},        {"verbose", no_argument, NULL, 'v'},
    {"frame-stats", required_argument, NULL, 'f'}, {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},           {"replace-secret", no_argument, NULL, 's'},
    {"import-secret", no_argument, NULL, 'i'},     {0},
};

static _Noreturn void refuse(void) {
    fputs("Try nestplay --help.\n", stderr);
    exit(EXIT_USAGE);
}

static const char *take_text(const char *option, size_t max_bytes) {
    if (strlen(optarg) <= max_bytes)
        return optarg;
    fprintf(stderr, "nestplay: %s is too long; give at most %zu bytes\n", option, max_bytes);
    refuse();
}

static double take_seconds(void) {
    char *end;
    double seconds = strtod(optarg, &end);
    if (*end == '\0' && seconds > 0 && seconds <= STATS_MAX_SECONDS)
        return seconds;
    fprintf(stderr, "nestplay: --frame-stats: \"%s\" is not a number above 0 and at most %d\n",
            optarg, STATS_MAX_SECONDS);
    refuse();
}

/* Exits after --help, --version or bad usage. The strings are those of `argv`. */
static struct play_options play_options_parse(int argc, char **argv) {
    struct play_options options = {.server = DEFAULT_SERVER};
    for (int key; (key = getopt_long(argc, argv, "h", long_options, NULL)) != -1;) {
        switch (key) {
        case 'c':
            options.server = take_text("--connect", SERVER_MAX_BYTES);
            break;
        case 'n':
            options.name = take_text("--name", NAME_MAX_BYTES);
            break;
        case 'r':
            options.room = take_text("--room", ROOM_MAX_BYTES);
            break;
        case 's':
            options.replaces_secret = true;
            break;
        case 'i':
            options.imports_secret = true;
            break;
        case 'v':
            options.verbose = true;
            break;
        case 'f':
            options.frame_stats_seconds = take_seconds();
            break;
        case 'h':
        case 'V':
            fputs(key == 'h' ? usage : "nestplay (" PACKAGE_NAME ") " PACKAGE_VERSION "\n", stdout);
            exit(EXIT_SUCCESS);
        default: /* getopt has said what is wrong */
            refuse();
        }
    }
    if (optind < argc) {
        fprintf(stderr, "nestplay: \"%s\" is not an option; a server goes after --connect\n",
                argv[optind]);
        refuse();
    }
    if (options.replaces_secret && options.imports_secret) {
        fputs("nestplay: give --import-secret first, and --replace-secret another time\n", stderr);
        refuse();
    }
    return options;
}

/* ---- What frames cost to draw, for --frame-stats */

/* Steps of a hundredth of a millisecond; a slower frame counts as the last. */
enum { FRAME_STEPS_A_MS = 100, FRAME_STEPS = 250 * FRAME_STEPS_A_MS };

struct frame_stats {
    uint32_t frames, figures;
    uint32_t frames_by_step[FRAME_STEPS];
};

static void frame_stats_add(struct frame_stats *stats, double draw_seconds, uint32_t figures) {
    stats->frames++;
    stats->frames_by_step[(int)fmin(ceil(draw_seconds * 1000 * FRAME_STEPS_A_MS),
                                    FRAME_STEPS - 1)]++;
    if (figures > stats->figures)
        stats->figures = figures;
}

static double quantile_ms(const struct frame_stats *stats, double share) {
    uint32_t step = 0;
    for (uint32_t seen = stats->frames_by_step[0]; seen < share * stats->frames;)
        seen += stats->frames_by_step[++step];
    return (double)step / FRAME_STEPS_A_MS;
}

static bool frame_stats_print(const struct frame_stats *stats) {
    printf("{\"frames\": %u, \"figures\": %u, \"draw_ms\": {\"p50\": %.2f, \"p99\": %.2f}}\n",
           stats->frames, stats->figures, quantile_ms(stats, 0.5), quantile_ms(stats, 0.99));
    if (fflush(stdout) == 0)
        return true;
    perror("nestplay: cannot print the frame statistics");
    return false;
}

/* ---- The loop */

/* How long the window stays to show why a game ended. */
#define CLOSED_SCREEN_SECONDS 2.5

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

static enum nest_state state_of(const struct session *session) {
    struct nest_status status;
    nest_client_status(session->game.client, &status);
    return status.state;
}

static bool load_guest(struct session *session) {
    const struct play_options *options = &session->options;
    return guest_load(&session->guest, options->server) &&
           (!options->imports_secret || guest_import(&session->guest)) &&
           (!options->replaces_secret || guest_begin_replacing(&session->guest));
}

static bool start_joining(struct session *session) {
    const struct guest *guest = &session->guest;
    struct nest_options options = {
        .address = session->options.server,
        .name = session->options.name,
        .room = session->options.room,
        .secret = guest->is_known || guest->is_imported ? guest->secret : NULL,
        .server_key = guest->is_known ? guest->server_key : NULL,
    };
    enum nest_error error = nest_socket_create(1, &session->socket);
    if (error == NEST_OK)
        error = nest_socket_use_abi(session->socket, NEST_ABI_VERSION);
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

static void poll_server(struct session *session) {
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
        messages_handle_event(game, &event);
        effects_handle_event(game, &event);
        controls_handle_event(game, &event);
    }
    if (game->seconds >= session->leaderboard_seconds &&
        nest_client_request_leaderboard(game->client))
        session->leaderboard_seconds = game->seconds + LEADERBOARD_SECONDS;
}

static void poll_input(struct session *session) {
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (event.type == SDL_QUIT)
            session->is_quitting = true;
        else if (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_F11 && !event.key.repeat)
            window_toggle_full_screen(&session->window);
        else
            controls_handle_input(&session->game, &event);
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
        controls_note_view(game);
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
    return state_of(session) == NEST_CLOSED &&
           (!session->has_joined ||
            session->game.seconds > session->closed_seconds + CLOSED_SCREEN_SECONDS);
}

static void play(struct session *session) {
    struct game *game = &session->game;
    double next_frame = game->seconds = now_seconds();
    while (!is_over(session)) {
        double now = now_seconds();
        game->frame_seconds = now - game->seconds;
        game->seconds = now;
        poll_server(session);
        poll_input(session);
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
    if (state_of(session) != NEST_PLAYING)
        return;
    SDL_HideWindow(session->window.handle);
    nest_client_leave(session->game.client);
    while (state_of(session) == NEST_LEAVING) {
        nest_socket_flush(session->socket, to_ms(now_seconds()));
        SDL_Delay(5);
        nest_socket_receive(session->socket, to_ms(now_seconds()));
    }
    nest_socket_flush(session->socket, to_ms(now_seconds()));
}

int main(int argc, char **argv) {
    static struct session session;
    session.options = play_options_parse(argc, argv);
    char why[TEXT_MAX_BYTES];
    if (nest_resolve(session.options.server, NULL, why, sizeof why) != NEST_OK) {
        fprintf(stderr, "nestplay: --connect: %s\n", why);
        return EXIT_USAGE;
    }

    bool good = load_guest(&session) && window_open(&session.window) && start_joining(&session);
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
    nest_socket_destroy(session.socket);
    window_close(&session.window);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
