apiVersion: 1
providers:
  - name: billet
    type: file
    options: {path: /etc/grafana/dashboards}
