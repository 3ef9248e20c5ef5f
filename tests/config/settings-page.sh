#!/bin/sh
# Fails when docs/settings.md has fallen behind the settings table.
page=${srcdir:-.}/docs/settings.md
# shellcheck disable=SC2094 # both only read it
./check-settings-page <"$page" | diff -u "$page" - && exit
echo "docs/settings.md is stale; run make settings-page" >&2
exit 1
