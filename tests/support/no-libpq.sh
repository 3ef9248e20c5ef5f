#!/bin/sh
# Stands in for the tests on PostgreSQL in a build without libpq, so that they show as skipped.
echo "this build has no libpq; install libpq-dev and configure it again" >&2
[ -z "${NESTD_NEEDS_POSTGRES:-}" ] || exit 1
exit 77
