# Example alert rules for nestd, scraped as the job "nestd". Tune the thresholds to your game.
groups:
  - name: nestd
    rules:
      - alert: NestdDown
        expr: up{job="nestd"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: nestd does not answer
          description: See systemctl status nestd and its journal.

      - alert: NestdRestarting
        expr: changes(process_start_time_seconds{job="nestd"}[15m]) > 2
        labels: {severity: critical}
        annotations:
          summary: nestd keeps restarting
          description: The journal says why each run ended.

      - alert: NestdStoreFailing
        expr: nestd_store_failing == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: nestd cannot save
          description: Free some disk space or mend the disk. Do not restart, as saves are waiting.

      - alert: NestdCutOff
        expr: nestd_fleet_cut_off == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: nestd cannot reach PostgreSQL
          description: Nobody can log in, and saves are waiting. The log gives the cause.

      - alert: NestdStoreBacklog
        expr: nestd_store_queue_jobs > nestd_store_queue_max_jobs / 2
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Saves are queueing up
          description: Once the queue is full, pickups and orders are refused. Look at the disk.

      - alert: NestdCommitsSlow
        expr: histogram_quantile(0.9, rate(nestd_store_commit_duration_seconds_bucket[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Commits take over half a second
          description: Players wait that long for each egg and order. Look at the disk.

      - alert: NestdTicksSlow
        expr: >-
          histogram_quantile(0.99, rate(nestd_tick_duration_seconds_bucket[5m]))
          > nestd_tick_interval_seconds * 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Ticks take nearly all of their time
          description: Lower server.max_players, or give nestd a core to itself.

      - alert: NestdTicksSkipped
        expr: rate(nestd_ticks_skipped_total[2m]) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The game keeps stalling
          description: The machine is short of CPU, or is swapping.

      - alert: NestdOverloaded
        expr: nestd_overloaded == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: New players are refused for lack of CPU
          description: Start another instance, or move this one to a faster core.

      - alert: NestdNearlyFull
        expr: nestd_players > nestd_max_players * 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 90% of places are taken
          description: Raise server.max_players if the ticks have time to spare.

      - alert: NestdPlayersRefused
        expr: increase(nestd_limit_refusals_total[10m]) >= 10
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.setting }} is turning people away"
          description: >-
            The log has their addresses. If the limit is for one address and many people share it,
            add it to limits.known_addresses. Otherwise see docs/limits.md.

      - alert: NestdPacketLoss
        expr: >-
          rate(nestd_input_packets_lost_total[5m])
          / (rate(nestd_input_packets_lost_total[5m]) + rate(nestd_input_packets_total[5m])) > 0.1
          and nestd_players >= 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 10% of players' input packets are lost
          description: Check the uplink, and net.core.rmem_max.

      - alert: NestdTokensRefused
        expr: >-
          sum without (reason) (rate(nestd_joins_refused_total{reason=~"token_.*"}[5m]))
          > rate(nestd_joins_total[5m]) + 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More tokens are refused than players join
          description: Check the clock, and that auth.token_key_file matches the issuer's key.

      - alert: NestdBadMessages
        expr: sum without (reason) (rate(nestd_messages_refused_total[5m])) > 50
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Many messages are refused
          description: A client is broken or hostile. The reason label says how.

      - alert: NestdModSwitchedOff
        expr: nestd_mod_off == 1
        labels: {severity: warning}
        annotations:
          summary: "The mod {{ $labels.mod }} has been switched off"
          description: It kept failing, and the log has the tracebacks. Mend it, and reload.
