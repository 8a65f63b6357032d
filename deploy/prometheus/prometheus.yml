# The rules and the dashboard need job="billet", and a role label on each target.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [recording.yml, alerts.yml]

scrape_configs:
  - job_name: billet
    file_sd_configs:
      - files: [targets/billet.yml]
  - job_name: haproxy
    file_sd_configs:
      - files: [targets/haproxy.yml]

# To be told of alerts, name your Alertmanager:
# alerting:
#   alertmanagers:
#     - static_configs: [{targets: ["alertmanager:9093"]}]
