# Example Prometheus alerts. Add this file to rule_files.
groups:
  - name: upheld
    rules:
      - {alert: UpheldStoreDown, expr: 'upheld_store_up == 0', for: 1m}
      - {alert: UpheldPartMissing, expr: 'upheld_processes{role=~"model|webhooks|scheduler"} == 0', for: 2m}
      - {alert: UpheldChecksWaiting, expr: 'upheld_queue_oldest_seconds{queue="interactive"} > 30', for: 2m}
      - {alert: UpheldAnswersWaiting, expr: 'upheld_queue_oldest_seconds{queue="interactive-gateway"} > 120', for: 2m}
      - alert: UpheldBatchStalled
        expr: 'upheld_queue_depth{queue=~"bulk.*"} > 0 and changes(upheld_queue_depth{queue=~"bulk.*"}[15m]) == 0'
        for: 15m
      - {alert: UpheldDeadlineHits, expr: 'increase(upheld_jobs_cut_short_total{reason="deadline"}[15m]) > 5'}
      - {alert: UpheldWorkersDying, expr: 'increase(upheld_leases_lost_total[15m]) > 2'}
      - {alert: UpheldWebhooksAbandoned, expr: 'increase(upheld_webhooks_abandoned_total[1h]) > 0'}
