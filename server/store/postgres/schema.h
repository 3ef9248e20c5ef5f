/* Bringing a PostgreSQL database up to date. Its version is how many of the files in steps/ it has
 * run. A step that has been released is never edited: add another, and list it in Makemodule.am. */
#ifndef SERVER_STORE_POSTGRES_SCHEMA_H
#define SERVER_STORE_POSTGRES_SCHEMA_H

#include "server/store/postgres/link.h"

/* The build makes these from the .sql files. */
extern const unsigned char postgres_add_profile_field[], *const postgres_steps[];
extern const int postgres_step_count;

/* Runs the steps that are missing, however many others are doing the same. Refuses a newer one. */
bool postgres_schema_migrate(struct postgres_link *link);

#endif
