apiVersion: 1
providers:
  - name: kernelfarm
    folder: kernelfarm
    type: file
    options:
      path: /var/lib/grafana/dashboards/kernelfarm
