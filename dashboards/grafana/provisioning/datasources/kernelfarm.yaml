# Grafana fills in the variables from its environment. The host is the farm's own port, and the password a read token.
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
      sslRootCertFile: $KFARM_SQL_CA_FILE
      postgresVersion: 1400
      # The farm runs four of its Postgres clients' queries at once, so this leaves one for people.
      maxOpenConns: 3
      maxIdleConns: 2
      maxIdleConnsAuto: false
