/* Rewrites a file as people write it into text that libconfig cannot misread, line for line.
 *
 * Left to itself libconfig 1.5 wraps large numbers, joins strings that lack a comma, lets an open
 * quote or comment swallow the file, exits on some includes and leaks on some errors. So comments
 * and trailing commas are removed, arrays become lists, which may mix 1 and 2.5, and every scalar
 * becomes a string, which value.c then reads just as it reads an override. */
#ifndef SERVER_CONFIG_SCANNER_H
#define SERVER_CONFIG_SCANNER_H

#include "server/config/report.h"

/* Lines of `text` end in LF. Reports the first syntax error and returns false. */
bool scanner_rewrite(const char *text, FILE *out, struct report *report);

#endif
