/* Worlds small enough to load for every input, with one of each thing in them. */
#ifndef TESTS_SUPPORT_SMALL_WORLD_H
#define TESTS_SUPPORT_SMALL_WORLD_H

/* The inside of a world group. */
#define SMALL_WORLD_GROUND                                                                         \
    "bounds = { x = [-30, 90]; z = [-30, 30]; };\n"                                                \
    "safe_zone = { edge_x = 0; spawns = ([-4, 0]);\n"                                              \
    "  bases = ({ x = [-28, -20]; z = [-28, -20]; });\n"                                           \
    "  treadmill = { x = [-28, -20]; z = [-4, 4]; }; };\n"                                         \
    "biomes = ({ name = \"Yard\"; x = [0, 90]; nests = ([6, 0], [30, 0]);\n"                       \
    "  guardians = ({ id = \"goose\"; name = \"Goose\"; speed = 40; pad = 0; height = 4;\n"        \
    "                 home = [36, 0]; });\n"                                                       \
    "  pets = ({ id = \"chick\"; name = \"Chick\"; rarity = \"Common\"; weight_kg = 1; });\n"      \
    "  obstacles = ({ x = [10, 12]; z = [8, 22]; height = 4; tag = \"wall\"; });\n"                \
    "  hazards = ({ x = [70, 80]; z = [10, 20]; }); });\n"

#define YARD_ADDITIONS                                                                             \
    "species = ({ id = \"statue\"; name = \"Statue\"; height = 9; walk_speed = 2;\n"               \
    "  run_speed = 30; attack_range = 40; reach = 3; attack_cooldown = 2;\n"                       \
    "  watched = ({ Targets = \"empty_handed\"; Ignore = (\"wall\"); Range = 6; });\n"             \
    "  tree = { node = \"priority\"; children = (\n"                                               \
    "    { node = \"while\"; when = \"IsWatched\"; child = { node = \"stand_still\"; }; },\n"      \
    "    { node = \"while\"; label = \"stalk\"; when = (\"equals\", \"level\", 3);\n"              \
    "      child = { node = \"chase_and_attack\"; seconds = 8; }; },\n"                            \
    "    { node = \"action\"; do = \"possess\"; },\n"                                              \
    "    { node = \"wander\"; walk = 2; wait = 1; radius = 5; }); }; });\n"                        \
    "creatures = ({ species = \"statue\"; at = [34, 9]; });\n"                                     \
    "chassis = ([35, 12]);\n"                                                                      \
    "marks = ({ id = \"shiny\"; name = \"Shiny Egg\"; earnings_mul = 3; });\n"                     \
    "pets = ({ id = \"dragon\"; name = \"Dragon\"; rarity = \"Event\"; weight_kg = 40; });\n"      \
    "events = ({ id = \"shine\"; name = \"Shine\"; runs = \"always\";\n"                           \
    "            decorators = ({ mark = \"shiny\"; chance = 0.5; }); },\n"                         \
    "          { id = \"dragons\"; name = \"Dragons\"; runs = \"by_operator\";\n"                  \
    "            modifiers = ({ add = \"dragon\"; weight = 400; }); });\n"

#endif
