/* nestplay: joins a server, then reads events, sends input and draws until the window closes. */
#include <getopt.h>
#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/play/draw.h"
#include "client/play/join.h"
#include "client/play/window.h"
#include "config.h"

/* ---- The command line */

struct play_options {
    struct join_options join;
    bool verbose, replaces_secret, imports_secret;
    double frame_stats_seconds; /* 0: play until the window is closed */
};

#define DEFAULT_SERVER "127.0.0.1:27450"

enum { EXIT_USAGE = 2 };
enum { NAME_MAX_BYTES = 96, ROOM_MAX_BYTES = 32, SERVER_MAX_BYTES = 200, STATS_MAX_SECONDS = 3600 };
enum { CODE_MAX_BYTES = 32, PARTY_LEAST = 2, PARTY_MOST = 16 };

static const char usage[] =
    "Usage: nestplay [OPTION...]\n"
    "Plays on a nestd server, in a window. The controls are shown along its bottom edge.\n"
    "\n"
    "  --connect HOST:PORT     the server (" DEFAULT_SERVER ")\n"
    "  --name NAME             what others see (the name you had, or one the server picks)\n"
    "  --room ROOM             friends who name the same room play together (any public room)\n"
    "  --party-size N          start a party of 2 to 16, and be shown its code for your friends\n"
    "  --private               with --party-size: in a room that only its code leads to\n"
    "  --party CODE            join a friend's party\n"
    "  --replace-secret        change your secret, so that no copy of the old one works\n"
    "  --import-secret         read from stdin a secret that the server's operator gave you\n"
    "  --accept-new-key        play although the server's key has changed, as another guest\n"
    "  --verbose               tell on stderr what happens to you\n"
    "  --frame-stats SECONDS   play that long, then print what drawing cost, as JSON\n"
    "  --help, --version\n"
    "\n"
    "Who you are on each server is kept in $XDG_STATE_HOME/nestplay (~/.local/state/nestplay).\n";

static const struct option long_options[] = {
    {"connect", required_argument, NULL, 'c'},
    {"name", required_argument, NULL, 'n'},
    {"room", required_argument, NULL, 'r'},
    {"party", required_argument, NULL, 'p'},
    {"party-size", required_argument, NULL, 'z'},
    {"private", no_argument, NULL, 'P'},
    {"verbose", no_argument, NULL, 'v'},
    {"frame-stats", required_argument, NULL, 'f'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {"replace-secret", no_argument, NULL, 's'},
    {"import-secret", no_argument, NULL, 'i'},
    {"accept-new-key", no_argument, NULL, 'k'},
    {0},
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

static uint32_t take_party_size(void) {
    char *end;
    long size = strtol(optarg, &end, 10);
    if (*end == '\0' && size >= PARTY_LEAST && size <= PARTY_MOST)
        return (uint32_t)size;
    fprintf(stderr, "nestplay: --party-size: \"%s\" is not a whole number from %d to %d\n", optarg,
            PARTY_LEAST, PARTY_MOST);
    refuse();
}

/* NULL if there is none. */
static const char *find_conflict(const struct play_options *options) {
    const struct join_options *join = &options->join;
    if (options->replaces_secret && options->imports_secret)
        return "give --import-secret first, and --replace-secret another time";
    if ((join->room != NULL) + (join->party != NULL) + (join->party_size != 0) > 1)
        return "--room, --party and --party-size each choose your room; give one of them";
    if (join->party && !join->party[0])
        return "--party is empty; give the code that your friend was shown";
    if (join->is_private && join->party_size == 0)
        return "--private is for a party that you start; give --party-size too";
    return NULL;
}

/* Its form only. A name that is not found now may be when the player tries again. */
static void check_address(const char *address) {
    size_t host_length = strcspn(address, ":");
    bool has_name = address[0] != '[' && strspn(address, "0123456789.") < host_length;
    char form[sizeof "localhost" + SERVER_MAX_BYTES], why[TEXT_MAX_BYTES];
    snprintf(form, sizeof form, "%s%s", has_name ? "localhost" : "",
             address + (has_name ? host_length : 0));
    if (nest_resolve(form, NULL, why, sizeof why) == NEST_OK)
        return;
    fprintf(stderr, "nestplay: --connect: %s\n", why);
    exit(EXIT_USAGE);
}

/* Exits after --help, --version or bad usage. The strings are those of `argv`. */
static struct play_options play_options_parse(int argc, char **argv) {
    struct play_options options = {.join.server = DEFAULT_SERVER};
    for (int key; (key = getopt_long(argc, argv, "h", long_options, NULL)) != -1;) {
        switch (key) {
        case 'c':
            options.join.server = take_text("--connect", SERVER_MAX_BYTES);
            break;
        case 'n':
            options.join.name = take_text("--name", NAME_MAX_BYTES);
            break;
        case 'r':
            options.join.room = take_text("--room", ROOM_MAX_BYTES);
            break;
        case 'p':
            options.join.party = take_text("--party", CODE_MAX_BYTES);
            break;
        case 'z':
            options.join.party_size = take_party_size();
            break;
        case 'P':
            options.join.is_private = true;
            break;
        case 's':
            options.replaces_secret = true;
            break;
        case 'i':
            options.imports_secret = true;
            break;
        case 'k':
            options.join.accepts_new_key = true;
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
    if (find_conflict(&options)) {
        fprintf(stderr, "nestplay: %s\n", find_conflict(&options));
        refuse();
    }
    check_address(options.join.server);
    return options;
}

/* A paste may bring a byte order mark and spaces with it. */
static bool read_secret(uint8_t secret[NEST_SECRET_BYTES]) {
    if (isatty(STDIN_FILENO))
        fputs("Paste the secret, and press Enter: ", stderr);
    char line[TEXT_MAX_BYTES];
    size_t size = 0;
    if (fgets(line, sizeof line, stdin) &&
        sodium_hex2bin(secret, NEST_SECRET_BYTES, line, strlen(line), "\ufeff \t\r\n", &size,
                       NULL) == 0 &&
        size == NEST_SECRET_BYTES)
        return true;
    fputs("nestplay: --import-secret: that is not 64 hex digits; paste all of it\n", stderr);
    return false;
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

#define LEADERBOARD_SECONDS 5.0

struct session {
    struct play_options options;
    uint8_t imported_secret[NEST_SECRET_BYTES];
    struct join join;
    struct window window;
    struct game game;
    struct frame_stats stats;
    bool is_quitting, has_failed;
    double joined_seconds, leaderboard_seconds; /* the first is 0 until then */
};

static double now_seconds(void) {
    return (double)SDL_GetPerformanceCounter() / (double)SDL_GetPerformanceFrequency();
}

/* These orders come from a terminal, so that is where they fail. */
static bool prepare_secret(struct session *session) {
    struct join *join = &session->join;
    if (session->options.imports_secret) {
        join->options.secret = session->imported_secret;
        return read_secret(session->imported_secret);
    }
    if (!session->options.replaces_secret ||
        (guest_find_by_address(&join->guest, join->options.server) &&
         guest_begin_replacing(&join->guest)))
        return true;
    fprintf(stderr, "nestplay: %s\n", join->guest.why);
    return false;
}

static void follow_client(struct session *session) {
    struct game *game = &session->game;
    struct nest_client *client = game->client = session->join.client;
    game->map = client ? nest_client_map(client) : NULL;
    game->rules = client ? nest_client_rules(client) : NULL;
    game->profile = client ? nest_client_profile(client) : NULL;
    game->view = NULL;
    game->guide.egg = NULL;
    game->panel.is_open &= client != NULL;
    if (!game->profile) {
        chat_close(game);
        game->menu.rows = NULL;
    }
}

static void poll_server(struct session *session) {
    struct game *game = &session->game;
    if (session->join.socket)
        nest_socket_receive(session->join.socket, to_ms(game->seconds));
    follow_client(session);
    for (struct nest_event event; join_next_event(&session->join, to_ms(game->seconds), &event);) {
        if (event.kind == NEST_EVENT_JOINED && session->joined_seconds == 0) {
            session->joined_seconds = game->seconds;
            hud_log_controls(game);
        }
        messages_handle_event(game, &event);
        grants_handle_event(game, &event);
        effects_handle_event(game, &event);
        controls_handle_event(game, &event);
        panel_handle_event(game, &event);
        mods_handle_event(game, &event);
    }
    follow_client(session);
    if (!game->profile)
        return;
    guide_update(game);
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
    panel_update(&session->game);
}

static void send_inputs(struct session *session) {
    struct game *game = &session->game;
    struct nest_status status;
    nest_client_status(game->client, &status);
    if (status.state == NEST_PLAYING)
        controls_send_inputs(game, to_ms(game->seconds));
    nest_socket_flush(session->join.socket, to_ms(game->seconds));
}

static void draw(struct session *session) {
    struct game *game = &session->game;
    double began = now_seconds();
    if (!window_begin_frame(&session->window)) {
        session->has_failed = session->is_quitting = true;
        return;
    }
    uint32_t figures = 0;
    game->view = game->client ? nest_client_view(game->client, to_ms(game->seconds)) : NULL;
    if (game->view) {
        controls_note_view(game);
        messages_note_view(game);
        grants_update(game);
        camera_follow(game);
        figures = scene_draw(game);
        hud_draw(game);
    }
    if (game->client)
        status_draw(game, session->join.options.server);
    else
        status_draw_failure(game, session->join.options.server, session->join.failure);
    window_present(&session->window);
    if (game->view)
        frame_stats_add(&session->stats, now_seconds() - began, figures);
}

/* --frame-stats is for scripts, where nobody would choose to try again. */
static bool is_over(const struct session *session) {
    const struct game *game = &session->game;
    double stats_seconds = session->options.frame_stats_seconds;
    if (session->is_quitting || game->controls.choice == CHOICE_QUIT)
        return true;
    return stats_seconds > 0 &&
           (!session->join.client ||
            (session->join.has_joined && game->seconds >= session->joined_seconds + stats_seconds));
}

static void play(struct session *session) {
    struct game *game = &session->game;
    double next_frame = game->seconds = now_seconds();
    join_start(&session->join, to_ms(game->seconds));
    while (!is_over(session)) {
        double now = now_seconds();
        game->frame_seconds = now - game->seconds;
        game->seconds = now;
        if (game->controls.choice == CHOICE_RETRY)
            join_start(&session->join, to_ms(now));
        game->controls.choice = CHOICE_NONE;
        poll_server(session);
        poll_input(session);
        if (game->client)
            send_inputs(session);
        draw(session);

        now = now_seconds();
        next_frame = SDL_max(next_frame + window_frame_seconds(&session->window), now);
        SDL_Delay((Uint32)to_ms(next_frame - now));
    }
}

static bool is_leaving(const struct join *join) {
    struct nest_status status;
    nest_client_status(join->client, &status);
    return status.state == NEST_LEAVING;
}

/* A goodbye that arrives spares the character its wait in the room. */
static void leave(struct session *session) {
    const struct join *join = &session->join;
    SDL_HideWindow(session->window.handle);
    nest_client_leave(join->client);
    while (is_leaving(join)) {
        nest_socket_flush(join->socket, to_ms(now_seconds()));
        SDL_Delay(5);
        nest_socket_receive(join->socket, to_ms(now_seconds()));
    }
    nest_socket_flush(join->socket, to_ms(now_seconds()));
}

int main(int argc, char **argv) {
    static struct session session;
    session.options = play_options_parse(argc, argv);
    session.join.options = session.options.join;

    bool good = prepare_secret(&session) && window_open(&session.window);
    if (good) {
        session.game.canvas = &session.window.canvas;
        session.game.text = session.window.text;
        session.game.verbose = session.options.verbose;
        play(&session);
        if (session.join.client)
            leave(&session);
        good = session.join.client && !session.has_failed;
    }
    if (good && session.options.frame_stats_seconds > 0)
        good = frame_stats_print(&session.stats);
    join_stop(&session.join);
    window_close(&session.window);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
