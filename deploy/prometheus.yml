# An example Prometheus configuration for one nestd on the same machine.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: nestd
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:27451"]
