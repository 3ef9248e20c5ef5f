/* Tells systemd how the daemon is doing. Without systemd, these do nothing. */
#ifndef SERVER_OPS_SUPERVISOR_H
#define SERVER_OPS_SUPERVISOR_H

void supervisor_report_ready(const char *address);
void supervisor_report_stopping(void);

#endif
