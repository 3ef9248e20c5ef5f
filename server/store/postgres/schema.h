/* The PostgreSQL schema: the numbered steps in postgres/, and bringing a database up to date. */
#ifndef SERVER_STORE_POSTGRES_SCHEMA_H
#define SERVER_STORE_POSTGRES_SCHEMA_H

#include "server/store/postgres/link.h"

/* The build makes these from the files. */
extern const unsigned char postgres_step_1[], postgres_step_2[], postgres_step_3[],
    postgres_step_4[], postgres_step_5[], postgres_step_6[];

/* Runs the steps that are missing, however many others are doing the same. Refuses a newer one. */
bool postgres_schema_migrate(struct postgres_link *link);

#endif
