# Litestream's settings for a home whose config.yaml has `replica: {}`. It fills in both variables
# from its environment, where it also finds the storage's keys.
socket:
  enabled: true
  path: ${STACKFAN_HOME}/litestream.sock
logging:
  level: warn
snapshot:
  interval: 24h
  retention: 72h
dbs:
  - path: ${STACKFAN_HOME}/stackfan.db
    # Litestream takes the write lock now and then, and a large operation can hold it for seconds.
    busy-timeout: 30s
    # Stackfan keeps the log short. This kind of checkpoint would wait for it with the write lock held.
    truncate-page-n: 0
    replica:
      url: ${STACKFAN_REPLICA_URL}
      sync-interval: 1s
