# Prometheus alert rules for one Fleetstream installation. docs/monitoring.md has the remedies.
# A gauge is NaN while its process cannot tell; max() passes over that.
groups:
  - name: fleetstream-services
    rules:
      - alert: FleetstreamServiceMissing
        expr: |
          absent(fleetstream_consumer_lag_records{consumer="reconciler"})
          or absent(fleetstream_consumer_lag_records{consumer="applier"})
          or absent(fleetstream_consumer_lag_records{consumer="console"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.consumer }} is being scraped.

      - alert: FleetstreamHubUnwatched
        expr: absent(fleetstream_watch_age_seconds{member="_hub"} <= 300)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No event source hears from all of its watches on the hub.

      - alert: FleetstreamNotReady
        expr: fleetstream_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not ready; its /readyz says why."

      # Transactions' markers take offsets too, so a consumer at rest may be a little behind.
      - alert: FleetstreamConsumerLagging
        expr: max by (consumer, topic) (fleetstream_consumer_lag_records) > 1000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.consumer }} is {{ $value }} records behind on {{ $labels.topic }}.

      # increase() misses what a process counts before it is first scraped.
      - alert: FleetstreamDeadLetters
        expr: |
          sum by (stage) (
            increase(fleetstream_dead_letters_total[1h]) > 0
            or (fleetstream_dead_letters_total > 0 and on (job, instance) process_uptime_seconds < 3600))
        labels: {severity: warning}
        annotations:
          summary: The stage {{ $labels.stage }} has set records aside in the last hour.

      - alert: FleetstreamOffsetReset
        expr: |
          sum by (consumer) (
            increase(fleetstream_offset_resets_total[1h]) > 0
            or (fleetstream_offset_resets_total > 0 and on (job, instance) process_uptime_seconds < 3600))
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.consumer }} could not go on where it had stopped in Kafka.

  - name: fleetstream-fleet
    rules:
      - alert: FleetstreamClustersUnreachable
        expr: max(fleetstream_clusters_unreachable) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Clusters that cannot be reached: {{ $value }}."

      # A quiet watch hears from its server every 18 s, and is resumed after 24 s.
      - alert: FleetstreamWatchStale
        expr: min by (member) (fleetstream_watch_age_seconds{member!="_hub"}) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A watch on {{ $labels.member }} is silent, so drift there may go unnoticed.

      - alert: FleetstreamWritesFailing
        expr: |
          sum(rate(fleetstream_applier_outcomes_total{result="Failed"}[10m]))
          / sum(rate(fleetstream_applier_outcomes_total[10m])) > 0.25
          and sum(increase(fleetstream_applier_outcomes_total{result="Failed"}[10m])) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the commands fail."

      - alert: FleetstreamInstallationsFailed
        expr: max(fleetstream_installations{state="Failed"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Installations that have failed: {{ $value }}."

      - alert: FleetstreamApplyingTooLong
        expr: max(fleetstream_longest_applying_seconds) > 600
        labels: {severity: warning}
        annotations:
          summary: An installation has been Applying for {{ $value | humanizeDuration }}.

      # What the hub causes also waits for approvals, pauses and the objects before it.
      - alert: FleetstreamHealingSlow
        expr: |
          histogram_quantile(0.9,
            sum by (le) (rate(fleetstream_event_to_applied_seconds_bucket{cause="member"}[10m]))) > 30
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A tenth of the answers to changes on members take more than 30 s.

      - alert: FleetstreamDriftRecurring
        expr: sum(increase(fleetstream_drift_total{mode="Correct"}[10m])) > 20
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Something keeps changing objects that Fleetstream then changes back.

      - alert: FleetstreamDiskFilling
        expr: |
          fleetstream_disk_free_bytes < 0.25 * fleetstream_disk_size_bytes
          and predict_linear(fleetstream_disk_free_bytes[6h], 3 * 86400) < 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The disk of {{ $labels.instance }} will be full within three days.
