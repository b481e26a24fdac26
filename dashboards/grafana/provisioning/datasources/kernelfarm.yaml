# Grafana fills in the variables from its environment. "kfarm sql --url" prints their values.
apiVersion: 1
datasources:
  - name: kernelfarm
    uid: kernelfarm
    type: grafana-postgresql-datasource
    url: $KFARM_SQL_HOST
    user: $KFARM_SQL_USER
    secureJsonData:
      password: $KFARM_SQL_PASSWORD
    jsonData:
      database: $KFARM_SQL_DATABASE
      sslmode: $KFARM_SQL_SSLMODE
      postgresVersion: 1400
      # The login allows 20 connections, and the farm's own dashboard shares them.
      maxOpenConns: 8
      maxIdleConns: 2
      maxIdleConnsAuto: false
