/* Every setting: its name, range, default, whether it reloads, its scope and its help. */
#include <ctype.h>
#include <string.h>

#include "server/config/table.h"
#include "transport/url.h"

static bool is_address(const char *text) {
    struct address unused;
    return address_parse(text, &unused);
}

static bool is_address_or_empty(const char *text) {
    return text[0] == '\0' || is_address(text);
}

static bool is_url_or_empty(const char *text) {
    struct endpoint unused;
    return text[0] == '\0' || endpoint_from_url(text, &unused);
}

static bool is_host_list(const char *text) {
    for (; *text; text++)
        if (!isalnum((unsigned char)*text) && !strchr("-._, ", *text))
            return false;
    return true;
}

static const char *const log_levels[] = {"error", "warning", "info", "debug", NULL};
static const char *const rarities[] = {"common",    "uncommon", "rare",   "epic",
                                       "legendary", "mythic",   "cosmic", "secret",
                                       "eternal",   "divine",   "event",  NULL};
static const char *const token_algorithms[] = {"", "HS256", "ES256", "RS256", NULL};

/* clang-format off */
#define NAMED(field) #field, offsetof(struct settings, field)
#define RARITY(name, rarity) "rarity_weights." name, offsetof(struct settings, rarity_weights[rarity])
#define EARNING(name, rarity) "rarity_earnings." name, offsetof(struct settings, rarity_earnings[rarity])

#define SWITCH {.kind = VALUE_SWITCH}
#define SWITCH_OR_AUTO {.kind = VALUE_SWITCH_OR_AUTO}
#define COUNT(low, high) {.kind = VALUE_COUNT, .least = (low), .most = (high)}
#define NUMBER(low, high) {.kind = VALUE_NUMBER, .least = (low), .most = (high)}
#define ONLY(value_kind, only, why) {.kind = (value_kind), .least = (only), .most = (only), .wanted = #only " (" why ")"}
#define CHOICE(names) {.kind = VALUE_TEXT, .most = SETTING_TEXT_SIZE - 1, .choices = (names)}
#define ADDRESS {.kind = VALUE_TEXT, .most = SETTING_TEXT_SIZE - 1, .accepts = is_address, \
                 .wanted = "an IP address and a port, such as \"0.0.0.0:27450\" or \"[::]:27450\""}
#define ADDRESS_OR_NONE {.kind = VALUE_TEXT, .most = SETTING_TEXT_SIZE - 1, .accepts = is_address_or_empty, \
                         .wanted = "an IP address and a port, such as \"127.0.0.1:8000\" or \"[::1]:8000\", or \"\""}
#define NETWORKS {.kind = VALUE_TEXT, .most = SETTING_TEXT_SIZE - 1, .accepts = network_list_is_valid, \
                  .wanted = "IP addresses, and ranges by their first address, such as \"203.0.113.7, 198.51.100.0/24, 2001:db8::/48\""}
#define HOSTS {.kind = VALUE_TEXT, .most = SETTING_TEXT_SIZE - 1, .accepts = is_host_list, \
               .wanted = "host names without ports, such as \"game1, game1.example.org\""}
#define URL_OR_NONE {.kind = VALUE_TEXT, .most = SETTING_TEXT_SIZE - 1, .accepts = is_url_or_empty, \
                     .wanted = "a URL of up to 198 bytes, such as \"https://play.example.org/\", or \"\""}
#define ORIGINS {.kind = VALUE_TEXT, .most = SETTING_TEXT_SIZE - 1, .accepts = origin_list_is_valid, \
                 .wanted = "origins without paths, such as \"https://example.org, https://*.example.org\", or \"*\""}
#define AMOUNT {.kind = VALUE_AMOUNT, .most = (double)INT64_MAX, \
                .wanted = "a whole number from 0 to 9223372036854775807"}
#define TEXT {.kind = VALUE_TEXT, .most = SETTING_TEXT_SIZE - 1}
#define SECRET {.kind = VALUE_TEXT, .most = SETTING_TEXT_SIZE - 1, .is_secret = true}
#define PATH {.kind = VALUE_TEXT, .least = 1, .most = SETTING_TEXT_SIZE - 1}
#define FACTOR NUMBER(0, 1000)
#define SECONDS NUMBER(0, WAIT_MAX_SECONDS)
#define STUDS NUMBER(0, 1000)
#define WEIGHT NUMBER(0, 1e9)

const struct setting setting_table[] = {
    {NAMED(server.listen), ADDRESS, "127.0.0.1:27450", NEEDS_RESTART, FOR_SERVER,
     "UDP address and port for players. `[::]` is every IPv4 and IPv6 address. Port 0 takes any free one."},
    {NAMED(server.tick_rate), COUNT(10, 120), "30", NEEDS_RESTART, FOR_ROOM,
     "Steps of a room each second."},
    {NAMED(server.max_frame_seconds), NUMBER(0.001, 10), "0.1", RELOADS, FOR_SERVER,
     "Most time to catch up after a stall; the rest is skipped."},
    {NAMED(server.room_size), COUNT(1, ROOM_SIZE_MAX), "16", NEEDS_RESTART, FOR_ROOM,
     "Players in one room."},
    {NAMED(server.max_players), COUNT(1, PLAYERS_MAX), "1024", NEEDS_RESTART, FOR_SERVER,
     "Players in all rooms together."},
    {NAMED(server.grace_seconds), NUMBER(0, GRACE_MAX_SECONDS), "30", RELOADS, FOR_SERVER,
     "How long a character waits for its player after a lost connection."},

    {NAMED(limits.join_seconds), NUMBER(0.1, 600), "5", RELOADS, FOR_SERVER,
     "Time that a new connection has to join."},
    {NAMED(limits.idle_seconds), NUMBER(0.1, 86400), "120", RELOADS, FOR_SERVER,
     "A player who sends no message at all for this long is disconnected."},
    {NAMED(limits.messages_per_second), COUNT(20, 100000), "240", RELOADS, FOR_SERVER,
     "Messages accepted on each channel of a connection. At least twice the tick rate."},
    {NAMED(limits.bad_messages), COUNT(1, 1000000), "100", RELOADS, FOR_SERVER,
     "Refused messages, in a burst and then each second, before a connection is ended."},
    {NAMED(limits.connections_per_address), COUNT(0, 4095), "0", RELOADS, FOR_SERVER,
     "Connections, and seats, for one address. 0: 256, or 32 once the server is three quarters full."},
    {NAMED(limits.named_rooms_per_minute), COUNT(1, 100000), "30", RELOADS, FOR_SERVER,
     "Named rooms that one address may open, and parties that it may start."},
    {NAMED(limits.new_guests_per_minute), COUNT(1, 100000), "60", RELOADS, FOR_SERVER,
     "New guest profiles that one address may make."},
    {NAMED(limits.logins_per_minute), COUNT(1, 100000), "300", RELOADS, FOR_SERVER,
     "Logins that one address may try; never less than twice `limits.connections_per_address`."},
    {NAMED(limits.player_logins_per_minute), COUNT(1, 100000), "20", RELOADS, FOR_SERVER,
     "Joins and resumes of one player, from any address."},
    {NAMED(limits.logins_per_second), COUNT(1, 100000), "1000", RELOADS, FOR_SERVER,
     "Handshakes and joins handled, so that a rush cannot delay the tick. A token counts twice."},
    {NAMED(limits.overload_share), NUMBER(0, 10), "0.95", RELOADS, FOR_SERVER,
     "Nobody new can join while ticks keep using this share of their time. 0 turns that off."},
    {NAMED(limits.exempt_loopback), SWITCH, "true", RELOADS, FOR_SERVER,
     "The limits for one address or player skip 127.0.0.0/8 and ::1, unless that is a proxy."},
    {NAMED(limits.known_addresses), NETWORKS, "", RELOADS, FOR_SERVER,
     "Addresses that many people share, such as a school's. Their limits are multiplied."},
    {NAMED(limits.known_factor), COUNT(1, 100), "10", RELOADS, FOR_SERVER,
     "How many times one address's limits a known address or a proxy has."},
    {NAMED(limits.proxies), NETWORKS, "", RELOADS, FOR_SERVER,
     "Tunnels and relays that players arrive through. They have no limit on seats, and no ban."},
    {NAMED(limits.backlog_bytes), COUNT(4096, 67108864), "262144", RELOADS, FOR_SERVER,
     "Reliable data that may wait for one client before it is dropped as too slow."},
    {NAMED(limits.snapshot_bytes), COUNT(128, 1200), "512", RELOADS, FOR_SERVER,
     "Size budget of one snapshot."},
    {NAMED(limits.receive_buffer_bytes), COUNT(4096, 268435456), "4194304", NEEDS_RESTART, FOR_SERVER,
     "Socket receive buffer to ask for. The kernel caps it at net.core.rmem_max."},

    {NAMED(auth.guests), SWITCH, "true", RELOADS, FOR_FLEET,
     "Players may join without a token."},
    {NAMED(auth.require_sealing), SWITCH_OR_AUTO, "auto", RELOADS, FOR_SERVER,
     "Refuse clients that do not encrypt. \"auto\" allows them on loopback only, while `limits.exempt_loopback` is true."},
    {NAMED(auth.token_algorithm), CHOICE(token_algorithms), "", NEEDS_RESTART, FOR_FLEET,
     "The one algorithm that join tokens may use. Empty: tokens are refused."},
    {NAMED(auth.token_key_file), TEXT, "", NEEDS_RESTART, FOR_SERVER,
     "File with the HS256 secret, a public key as PEM, or a JSON Web Key Set. A change to the file takes effect within a second."},
    {NAMED(auth.token_audience), TEXT, "nestd", NEEDS_RESTART, FOR_FLEET,
     "What a token's `aud` must name. With a key set, it must be changed to one of your own."},
    {NAMED(auth.token_issuer), TEXT, "", NEEDS_RESTART, FOR_FLEET,
     "What a token's `iss` must be, exactly. Empty: any, which a key set does not allow."},

    {NAMED(store.save_seconds), NUMBER(1, 8), "5", RELOADS, FOR_SERVER,
     "Time between saves of a player's coins and Speed. Anything else is saved at once."},
    {NAMED(store.stop_seconds), NUMBER(1, 600), "20", RELOADS, FOR_SERVER,
     "How long a stop waits for the last saves. Keep it below the unit's TimeoutStopSec."},
    {NAMED(store.queue_size), COUNT(16, 1000000), "8192", RELOADS, FOR_SERVER,
     "Saves that may wait before pickups and orders are refused."},
    {NAMED(store.postgres), SECRET, "", NEEDS_RESTART, FOR_SERVER,
     "A libpq connection string, for servers that share their players. Empty: SQLite."},
    {NAMED(store.timeout_seconds), NUMBER(0.1, 600), "5", NEEDS_RESTART, FOR_SERVER,
     "How long PostgreSQL may take for one answer before nestd reconnects."},
    {NAMED(store.prune_sold), SWITCH, "false", RELOADS, FOR_SERVER,
     "Delete the rows of sold eggs and pets, a few at a time. Exports then leave them out."},

    {NAMED(chat.free_text), SWITCH, "false", RELOADS, FOR_FLEET,
     "Players may type their own words. It needs `chat.word_list`. False: only the world's phrases."},
    {NAMED(chat.word_list), TEXT, "", RELOADS, FOR_SERVER,
     "File of [words that may not be typed](social.md#the-word-list), one to a line. A reload reads it again."},
    {NAMED(chat.max_characters), COUNT(1, CHAT_CHARACTERS_MAX), "120", RELOADS, FOR_SERVER,
     "Longest line of free text."},
    {NAMED(chat.messages_per_minute), COUNT(1, 600), "20", RELOADS, FOR_SERVER,
     "Lines, phrases and emotes from one player, of which four may come at once."},
    {NAMED(chat.announce_rarity), CHOICE(rarities), "legendary", RELOADS, FOR_SERVER,
     "The room hears of a delivered egg that is at least this rare, or has a mark."},

    {NAMED(mods.directory), TEXT, "", RELOADS, FOR_SERVER,
     "Every `*.lua` in it is a [mod](mods.md). A reload reads them again. Empty: no mods."},

    {NAMED(party.hold_seconds), NUMBER(0, HOLD_MAX_SECONDS), "120", RELOADS, FOR_SERVER,
     "How long seats are held for a party's friends who are on their way."},

    {NAMED(feed.enabled), SWITCH, "false", RELOADS, FOR_FLEET,
     "Store an event for each join, leave, delivery, hatch, sale, upgrade and grant."},
    {NAMED(feed.keep_days), NUMBER(0.001, 3650), "7", RELOADS, FOR_FLEET,
     "How long an event is kept, at least."},

    {NAMED(fleet.address), ADDRESS_OR_NONE, "", NEEDS_RESTART, FOR_SERVER,
     "Where other servers send players for this one. Empty, or port 0: as in server.listen."},
    {NAMED(fleet.lease_seconds), NUMBER(1, 60), "5", NEEDS_RESTART, FOR_SERVER,
     "How long a server may be silent before others can take over its players and rooms."},
    {NAMED(fleet.drain_seconds), NUMBER(0, WAIT_MAX_SECONDS), "120", RELOADS, FOR_SERVER,
     "How long a draining server waits for players to get their eggs home."},
    {NAMED(fleet.allocation_seconds), NUMBER(0, WAIT_MAX_SECONDS), "30", RELOADS, FOR_SERVER,
     "Under Agones, how long after an allocation an empty server waits for its players."},

    {NAMED(restart.keep_seconds), COUNT(0, 3600), "60", RELOADS, FOR_SERVER,
     "How long after a stop its rooms can be restored, and clients keep retrying. 0: rooms end."},
    {NAMED(restart.wait_seconds), NUMBER(0, 5), "5", RELOADS, FOR_SERVER,
     "How long a restored room pauses for players who have not reconnected."},

    {NAMED(lag.max_rewind_seconds), NUMBER(0, 1), "0.5", RELOADS, FOR_ROOM,
     "How far back a swing or a look may be judged, and at most 31 ticks. 0: not at all."},
    {NAMED(lag.interpolation_seconds), NUMBER(0, 1), "0.15", RELOADS, FOR_ROOM,
     "How much older than its round trip a client may claim its view to be."},
    {NAMED(lag.max_wait_seconds), NUMBER(0, 1), "0.7", RELOADS, FOR_ROOM,
     "How far a thief and their pursuers may fall behind for late inputs; at most 31 ticks."},

    {NAMED(http.listen), ADDRESS_OR_NONE, "127.0.0.1:27451", NEEDS_RESTART, FOR_SERVER,
     "TCP address and port for the live map and metrics. Port 0 takes any free one. Empty: off."},
    {NAMED(http.hosts), HOSTS, "", RELOADS, FOR_SERVER,
     "Names that a request's Host header may give, besides localhost and any IP address."},
    {NAMED(http.history_lines), COUNT(10, 1000000), "32768", NEEDS_RESTART, FOR_SERVER,
     "How many events the live map keeps, of all rooms together. Each takes about 150 bytes."},

    {NAMED(web.listen), ADDRESS_OR_NONE, "127.0.0.1:27452", NEEDS_RESTART, FOR_SERVER,
     "TCP address and port for the game's page and its WebSockets. Port 0 takes any free one. Empty: off."},
    {NAMED(web.url), URL_OR_NONE, "", NEEDS_RESTART, FOR_SERVER,
     "Where browsers reach that port, and so where a fleet sends them. Empty: at the server's own address."},
    {NAMED(web.directory), TEXT, "", NEEDS_RESTART, FOR_SERVER,
     "The files that are served there. Empty: the installed game."},
    {NAMED(web.certificate_file), TEXT, "", NEEDS_RESTART, FOR_SERVER,
     "A TLS certificate and its chain, as PEM. It is read again whenever it changes. Empty: no TLS."},
    {NAMED(web.key_file), TEXT, "", NEEDS_RESTART, FOR_SERVER,
     "The certificate's private key, likewise."},
    {NAMED(web.origins), ORIGINS, "", RELOADS, FOR_SERVER,
     "Sites whose pages may play here, besides the server's own. Empty: those of its fleet's servers."},
    {NAMED(web.proxies), NETWORKS, "", RELOADS, FOR_SERVER,
     "Reverse proxies, whose `X-Forwarded-For` is believed."},

    {NAMED(log.level), CHOICE(log_levels), "info", RELOADS, FOR_SERVER,
     "The least serious kind of message to log."},
    {NAMED(log.heists), SWITCH, "false", RELOADS, FOR_SERVER,
     "Log each theft, chase, catch and delivery."},

    {NAMED(record.enabled), SWITCH, "false", RELOADS, FOR_SERVER,
     "Record every room, for nestd --replay."},
    {NAMED(record.directory), PATH, "recordings", RELOADS, FOR_SERVER,
     "Where recordings go. A relative path starts from the state directory."},
    {NAMED(record.file_megabytes), NUMBER(0.2, 1000), "8", RELOADS, FOR_SERVER,
     "Size at which a room starts a new file."},
    {NAMED(record.total_megabytes), NUMBER(1, 1e7), "1000", RELOADS, FOR_SERVER,
     "Size of all recordings together; the oldest are deleted. At least twice file_megabytes."},
    {NAMED(record.keep_free_megabytes), NUMBER(0, 1e9), "250", RELOADS, FOR_SERVER,
     "Nothing is recorded while the disk has less than this left."},

    {NAMED(movement.max_walk_speed), NUMBER(1, 1000), "150", NEEDS_RESTART, FOR_ROOM,
     "Cap on a player's walk speed, in studs a second."},
    {NAMED(movement.base_walk_speed), NUMBER(1, 1000), "16", NEEDS_RESTART, FOR_ROOM,
     "Walk speed of a player with no Speed."},
    {NAMED(movement.speed_per_decade), NUMBER(0, 1000), "15", NEEDS_RESTART, FOR_ROOM,
     "Walk speed gained for each tenfold rise in Speed."},
    {NAMED(movement.knockback_seconds), NUMBER(0.01, 10), "0.5", NEEDS_RESTART, FOR_ROOM,
     "How long any throw lasts."},
    {NAMED(movement.gravity), NUMBER(1, 1000), "72", NEEDS_RESTART, FOR_ROOM,
     "Pull on a thrown body, in studs a second squared."},

    {NAMED(player.respawn_seconds), SECONDS, "5", RELOADS, FOR_ROOM,
     "Wait between a death and the respawn."},
    {NAMED(player.starting_speed), AMOUNT, "0", RELOADS, FOR_ROOM,
     "The Speed of a new player."},

    {NAMED(eggs.big_egg_nest_index), COUNT(1, 256), "6", NEEDS_RESTART, FOR_ROOM,
     "Which nest of each biome, counted from 1, holds the big egg."},
    {NAMED(eggs.big_egg_weight_mul), NUMBER(1, 100), "4", RELOADS, FOR_ROOM,
     "How many times heavier a big egg is."},
    {NAMED(eggs.weight_spread), NUMBER(0, 0.9), "0.2", RELOADS, FOR_ROOM,
     "An egg differs from its pet's usual weight by up to this share, either way."},
    {NAMED(eggs.reset_seconds), NUMBER(1, 86400), "300", RELOADS, FOR_ROOM,
     "Time between re-rolls of the nests."},
    {NAMED(eggs.restock_seconds), SECONDS, "10", RELOADS, FOR_ROOM,
     "Wait before a nest refills after a delivery. 0: only at a re-roll."},
    {NAMED(eggs.open_plain), SWITCH, "true", RELOADS, FOR_ROOM,
     "A room opens with plain eggs: Common or Uncommon, with no mark."},
    {NAMED(eggs.fill_spare_nests), SWITCH, "true", RELOADS, FOR_ROOM,
     "The world's `spare_nests` fill while a crowd looks for eggs."},
    {NAMED(eggs.reserve_rare), SWITCH, "true", RELOADS, FOR_ROOM,
     "Whoever joins by name, or has just left a room, may take only rare eggs that they waited for."},
    {NAMED(eggs.hold_seconds), SECONDS, "1", RELOADS, FOR_ROOM,
     "How long TakeEgg must be held."},
    {NAMED(eggs.pickup_distance), NUMBER(1, 1000), "12", RELOADS, FOR_ROOM,
     "Distance from an egg at which clients show the prompt."},
    {NAMED(eggs.pickup_tolerance), STUDS, "6", RELOADS, FOR_ROOM,
     "Further distance that the server allows."},
    {NAMED(eggs.pickup_cooldown), SECONDS, "1", RELOADS, FOR_ROOM,
     "Wait after one pickup before the next."},
    {NAMED(eggs.max_carried), ONLY(VALUE_COUNT, 1, "a player carries one egg"), "1", NEEDS_RESTART, FOR_ROOM,
     "Eggs that a player can hold."},
    {NAMED(eggs.carry_penalty), SWITCH, "false", RELOADS, FOR_ROOM,
     "A heavy egg slows its carrier."},
    {NAMED(eggs.carry_penalty_max), NUMBER(0, 0.99), "0.72", RELOADS, FOR_ROOM,
     "Greatest share of speed that an egg can cost."},
    {NAMED(eggs.carry_penalty_per_ratio), NUMBER(0, 100), "0.055", RELOADS, FOR_ROOM,
     "Share of speed lost for each usual weight that the egg has in excess."},
    {NAMED(eggs.delivery_rate), NUMBER(0.01, 120), "5", RELOADS, FOR_ROOM,
     "Checks each second for carriers in the safe zone."},
    {NAMED(eggs.drop_on_death), SWITCH, "true", RELOADS, FOR_ROOM,
     "A dead carrier's egg is dropped. False: it goes back to its nest."},
    {NAMED(eggs.drop_on_leave), SWITCH, "true", RELOADS, FOR_ROOM,
     "A leaving carrier's egg is dropped. False: it goes back to its nest."},

    {RARITY("common", RARITY_COMMON), WEIGHT, "1000", RELOADS, FOR_ROOM, "Roll weight per Common pet."},
    {RARITY("uncommon", RARITY_UNCOMMON), WEIGHT, "600", RELOADS, FOR_ROOM, "Roll weight per Uncommon pet."},
    {RARITY("rare", RARITY_RARE), WEIGHT, "320", RELOADS, FOR_ROOM, "Roll weight per Rare pet."},
    {RARITY("epic", RARITY_EPIC), WEIGHT, "150", RELOADS, FOR_ROOM, "Roll weight per Epic pet."},
    {RARITY("legendary", RARITY_LEGENDARY), WEIGHT, "60", RELOADS, FOR_ROOM, "Roll weight per Legendary pet."},
    {RARITY("mythic", RARITY_MYTHIC), WEIGHT, "22", RELOADS, FOR_ROOM, "Roll weight per Mythic pet."},
    {RARITY("cosmic", RARITY_COSMIC), WEIGHT, "7", RELOADS, FOR_ROOM, "Roll weight per Cosmic pet."},
    {RARITY("secret", RARITY_SECRET), WEIGHT, "2", RELOADS, FOR_ROOM, "Roll weight per Secret pet."},
    {RARITY("eternal", RARITY_ETERNAL), WEIGHT, "0.5", RELOADS, FOR_ROOM, "Roll weight per Eternal pet."},
    {RARITY("divine", RARITY_DIVINE), WEIGHT, "0.1", RELOADS, FOR_ROOM, "Roll weight per Divine pet."},
    {RARITY("event", RARITY_EVENT), ONLY(VALUE_NUMBER, 0, "Event pets need a pool modifier"), "0",
     RELOADS, FOR_ROOM, "Roll weight per Event pet."},

    {EARNING("common", RARITY_COMMON), FACTOR, "1", RELOADS, FOR_FLEET, "Multiplies Common pets' earnings."},
    {EARNING("uncommon", RARITY_UNCOMMON), FACTOR, "1.5", RELOADS, FOR_FLEET, "Multiplies Uncommon pets' earnings."},
    {EARNING("rare", RARITY_RARE), FACTOR, "2", RELOADS, FOR_FLEET, "Multiplies Rare pets' earnings."},
    {EARNING("epic", RARITY_EPIC), FACTOR, "3", RELOADS, FOR_FLEET, "Multiplies Epic pets' earnings."},
    {EARNING("legendary", RARITY_LEGENDARY), FACTOR, "5", RELOADS, FOR_FLEET, "Multiplies Legendary pets' earnings."},
    {EARNING("mythic", RARITY_MYTHIC), FACTOR, "8", RELOADS, FOR_FLEET, "Multiplies Mythic pets' earnings."},
    {EARNING("cosmic", RARITY_COSMIC), FACTOR, "12", RELOADS, FOR_FLEET, "Multiplies Cosmic pets' earnings."},
    {EARNING("secret", RARITY_SECRET), FACTOR, "20", RELOADS, FOR_FLEET, "Multiplies Secret pets' earnings."},
    {EARNING("eternal", RARITY_ETERNAL), FACTOR, "35", RELOADS, FOR_FLEET, "Multiplies Eternal pets' earnings."},
    {EARNING("divine", RARITY_DIVINE), FACTOR, "60", RELOADS, FOR_FLEET, "Multiplies Divine pets' earnings."},
    {EARNING("event", RARITY_EVENT), FACTOR, "5", RELOADS, FOR_FLEET, "Multiplies Event pets' earnings."},

    {NAMED(carry.drop_on_loss), SWITCH, "true", RELOADS, FOR_ROOM,
     "A lost egg lands where its carrier was. False: it goes back to its nest."},
    {NAMED(carry.dropped_return_seconds), SECONDS, "60", RELOADS, FOR_ROOM,
     "How long a dropped egg lies before it goes back to its nest."},

    {NAMED(base.free_placement), SWITCH, "true", RELOADS, FOR_FLEET,
     "A delivered egg goes to the inventory. False: to a free slot, if there is one."},
    {NAMED(base.slots), COUNT(1, SLOTS_MAX), "8", NEEDS_RESTART, FOR_FLEET,
     "Slots in a player's base."},
    {NAMED(base.slots_for_sale), COUNT(0, SLOTS_MAX), "8", RELOADS, FOR_FLEET,
     "How many more a player can buy with coins. No base has over 64."},
    {NAMED(base.slot_price), NUMBER(1, 1e15), "10000", RELOADS, FOR_FLEET,
     "Coins for the first of those."},
    {NAMED(base.slot_price_factor), NUMBER(1, 100), "2.5", RELOADS, FOR_FLEET,
     "How many times more each costs than the one before."},
    {NAMED(base.inventory_size), COUNT(1, INVENTORY_MAX), "200", NEEDS_RESTART, FOR_FLEET,
     "Items that an inventory holds."},
    {NAMED(base.grow_seconds), SECONDS, "15", RELOADS, FOR_FLEET,
     "How long a Common egg grows."},
    {NAMED(base.grow_factor), NUMBER(1, 10), "2", RELOADS, FOR_FLEET,
     "How many times longer each rarity grows than the one before."},
    {NAMED(base.coins_per_second), NUMBER(0, 1e9), "1", RELOADS, FOR_FLEET,
     "What a Common pet of usual weight from the first biome earns."},
    {NAMED(base.biome_factor), NUMBER(1, 10), "1.25", RELOADS, FOR_FLEET,
     "How many times more each biome's pets earn than the one before."},
    {NAMED(base.egg_price_seconds), SECONDS, "20", NEEDS_RESTART, FOR_FLEET,
     "An egg sells for what its pet would earn in this long."},
    {NAMED(base.pet_price_seconds), SECONDS, "40", NEEDS_RESTART, FOR_FLEET,
     "A pet sells for what it earns in this long."},

    {NAMED(treadmill.speed_per_second), NUMBER(0, 1e9), "0.125", RELOADS, FOR_FLEET,
     "Speed earned on the treadmill at level 0."},
    {NAMED(treadmill.speed_factor), NUMBER(1, 10), "2", RELOADS, FOR_FLEET,
     "How many times more each level gives than the one before."},
    {NAMED(treadmill.price), NUMBER(0, 1e9), "100", RELOADS, FOR_FLEET,
     "Coins for level 1."},
    {NAMED(treadmill.price_factor), NUMBER(1, 10), "10", RELOADS, FOR_FLEET,
     "How many times more each level costs than the one before."},
    {NAMED(treadmill.max_price), NUMBER(0, 1e18), "220000", RELOADS, FOR_FLEET,
     "The price at which levels stop getting dearer. 0: they never do."},
    {NAMED(treadmill.max_level), COUNT(0, 100), "40", NEEDS_RESTART, FOR_FLEET,
     "The highest level."},

    {NAMED(guardian.one_per_zone), SWITCH, "true", NEEDS_RESTART, FOR_ROOM,
     "A biome has one guardian. False: it may list several."},
    {NAMED(guardian.pursue_ground_claims), SWITCH, "true", RELOADS, FOR_ROOM,
     "Taking its egg from the ground starts the chase at once."},
    {NAMED(guardian.fetch_own_egg), SWITCH, "true", RELOADS, FOR_ROOM,
     "While awake, it fetches its own dropped egg first, even from outside its biome."},
    {NAMED(guardian.confine_to_zone), SWITCH, "true", NEEDS_RESTART, FOR_ROOM,
     "It leaves its biome only to chase, to fetch its own egg, and to walk back."},
    {NAMED(guardian.chase_whole_zone), SWITCH, "true", RELOADS, FOR_ROOM,
     "It chases as far as the safe zone. False: chase_radius and give_up_seconds apply."},
    {NAMED(guardian.patrol_radius), STUDS, "26", NEEDS_RESTART, FOR_ROOM,
     "Greatest distance from its home to its nest."},
    {NAMED(guardian.return_speed_mul), NUMBER(0.01, 1), "0.75", RELOADS, FOR_ROOM,
     "Share of its speed at which it carries an egg or walks home."},
    {NAMED(guardian.awake_delay), SECONDS, "1", RELOADS, FOR_ROOM,
     "Wait between the theft and the chase."},
    {NAMED(guardian.repath_interval), NUMBER(0.01, 60), "0.55", RELOADS, FOR_ROOM,
     "Time between searches for a path around obstacles."},
    {NAMED(guardian.chase_radius), NUMBER(0, 200000), "150", RELOADS, FOR_ROOM,
     "Distance from home at which it gives up."},
    {NAMED(guardian.give_up_seconds), SECONDS, "20", RELOADS, FOR_ROOM,
     "Length of chase after which it gives up."},
    {NAMED(guardian.catch_distance), STUDS, "6", RELOADS, FOR_ROOM,
     "Reach of a catch, before the guardian's `pad` is added."},
    {NAMED(guardian.drop_egg_on_catch), SWITCH, "true", RELOADS, FOR_ROOM,
     "A catch sends the egg back to its nest. False: the thief keeps it."},
    {NAMED(guardian.flop_seconds), SECONDS, "2", RELOADS, FOR_ROOM,
     "How long a caught player is knocked over."},
    {NAMED(guardian.knock_rise), NUMBER(0, 1000), "18", RELOADS, FOR_ROOM,
     "Upward speed of a caught player."},
    {NAMED(guardian.knock_studs), STUDS, "26", RELOADS, FOR_ROOM,
     "How far a caught player is thrown."},
    {NAMED(guardian.spin_seconds), SECONDS, "0.5", RELOADS, FOR_ROOM,
     "How long a caught player spins."},
    {NAMED(guardian.stun_seconds), SECONDS, "3", RELOADS, FOR_ROOM,
     "How long a caught player is stunned."},
    {NAMED(guardian.grab_distance), STUDS, "7", RELOADS, FOR_ROOM,
     "Distance from which it picks up a dropped egg."},
    {NAMED(guardian.carry_lift), STUDS, "3.5", RELOADS, FOR_ROOM,
     "Height above its head of an egg that it carries."},
    {NAMED(guardian.stuns_per_theft), COUNT(0, 1000), "2", RELOADS, FOR_ROOM,
     "Stuns by bat or trap before it is enraged and ignores both. 0: no limit."},
    {NAMED(guardian.drops_per_theft), COUNT(0, 1000), "1", RELOADS, FOR_ROOM,
     "Times its egg can fall outside its biome; after that it goes back to the nest. 0: no limit."},

    {NAMED(bat.cooldown), SECONDS, "1.2", RELOADS, FOR_ROOM,
     "Wait between swings, hit or miss."},
    {NAMED(bat.range), STUDS, "10", RELOADS, FOR_ROOM,
     "Reach of a swing, before a guardian's `pad` is added."},
    {NAMED(bat.cone_dot), NUMBER(-1, 1), "0.35", RELOADS, FOR_ROOM,
     "Least cosine of the angle between the look direction and the target."},
    {NAMED(bat.knockback), STUDS, "45", RELOADS, FOR_ROOM,
     "How far a hit throws its target."},
    {NAMED(bat.stun_seconds), SECONDS, "3", RELOADS, FOR_ROOM,
     "How long a hit stuns a guardian."},
    {NAMED(bat.usable_while_carrying), SWITCH, "true", RELOADS, FOR_ROOM,
     "A carrier may swing."},
    {NAMED(bat.hits_players), SWITCH, "false", RELOADS, FOR_ROOM,
     "A swing also hits players outside the safe zone, who lose their egg."},

    {NAMED(trap.requires_carried_egg), SWITCH, "true", RELOADS, FOR_ROOM,
     "Only a carrier may place a trap."},
    {NAMED(trap.requires_chased), SWITCH, "true", RELOADS, FOR_ROOM,
     "Only a chased player may place a trap."},
    {NAMED(trap.cooldown), SECONDS, "2", RELOADS, FOR_ROOM,
     "Wait between traps."},
    {NAMED(trap.arm_seconds), SECONDS, "1", RELOADS, FOR_ROOM,
     "Wait before a new trap can fire."},
    {NAMED(trap.lifetime), SECONDS, "600", RELOADS, FOR_ROOM,
     "How long a trap lasts."},
    {NAMED(trap.trigger_radius), STUDS, "2.5", RELOADS, FOR_ROOM,
     "Distance within which a trap fires."},
    {NAMED(trap.stun_seconds), SECONDS, "7", RELOADS, FOR_ROOM,
     "How long a trap holds its victim."},
    {NAMED(trap.max_per_player), COUNT(1, TRAPS_PER_PLAYER_MAX), "3", RELOADS, FOR_ROOM,
     "Traps that one player may have; the oldest is removed."},

    {NAMED(creatures.enabled), SWITCH, "true", NEEDS_RESTART, FOR_ROOM,
     "False: the world's creatures and chassis are left out."},
    {NAMED(creatures.sleep_radius), STUDS, "77", RELOADS, FOR_ROOM,
     "A brain pauses when no player is within this. At least wake_radius."},
    {NAMED(creatures.wake_radius), STUDS, "64", RELOADS, FOR_ROOM,
     "A paused brain restarts when a player comes within this."},
    {NAMED(creatures.sense_seconds), NUMBER(0.001, 1), "0.1", RELOADS, FOR_ROOM,
     "Time between choosing levels, looking for watchers, and waking or pausing."},
    {NAMED(creatures.warning_seconds), SECONDS, "0.8", RELOADS, FOR_ROOM,
     "How long a creature runs at a carrier before it may lunge or hit."},
    {NAMED(creatures.reference_speed), NUMBER(1, 1000), "64", NEEDS_RESTART, FOR_ROOM,
     "A creature's speeds and distances are scaled by its biome's guardian speed over this."},
    {NAMED(creatures.eye_height), STUDS, "4.5", RELOADS, FOR_ROOM,
     "How far above the ground a player looks from."},
};
/* clang-format on */

const size_t setting_count = sizeof setting_table / sizeof setting_table[0];
