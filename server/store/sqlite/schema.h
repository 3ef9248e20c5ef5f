/* The tables, as the steps that build them. A database's version is how many steps it has had. */
#ifndef SERVER_STORE_SQLITE_SCHEMA_H
#define SERVER_STORE_SQLITE_SCHEMA_H

enum { SCHEMA_APPLICATION_ID = 0x4e657374 }; /* "Nest" */

struct schema {
    const char *const *steps;
    int version;
};

extern const struct schema sqlite_schema;

#endif
