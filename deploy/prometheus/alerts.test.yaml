# promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy fleet raises nothing, with quiet watches, a burst of lag and a restart
    interval: 1m
    input_series:
      - {series: 'fleetstream_ready{instance="a"}', values: 0x3 1x56}
      - {series: 'fleetstream_consumer_lag_records{consumer="reconciler", topic="events"}', values: 4x10 90000x5 4x45}
      - {series: 'fleetstream_consumer_lag_records{consumer="applier", topic="commands"}', values: 0x60}
      - {series: 'fleetstream_consumer_lag_records{consumer="console", topic="audit"}', values: 0x60}
      - {series: 'fleetstream_watch_age_seconds{cluster="prod", member="_hub"}', values: 75x60}
      - {series: 'fleetstream_watch_age_seconds{cluster="prod", member="east"}', values: 150x60}
      - {series: 'fleetstream_dead_letters_total{stage="applier"}', values: 3x20 0x40}
      - {series: 'fleetstream_offset_resets_total{consumer="applier", instance="a"}', values: 1x60}
      - {series: 'process_uptime_seconds{instance="a"}', values: 9000+60x60}
      - {series: fleetstream_longest_applying_seconds, values: 0+60x9 0x50}
      - {series: fleetstream_clusters_unreachable, values: 0x10 1x2 0x48}
      - {series: 'fleetstream_installations{state="Failed"}', values: 0x60}
      - {series: 'fleetstream_installations{state="Healthy"}', values: 9x60}
      - {series: 'fleetstream_applier_outcomes_total{result="Failed"}', values: 0+1x60}
      - {series: 'fleetstream_applier_outcomes_total{result="Created"}', values: 0x60}
      - {series: 'fleetstream_drift_total{mode="Correct"}', values: 0x5 5000x55}
      - {series: 'fleetstream_drift_total{mode="Report"}', values: 0+9x60}
      - {series: 'fleetstream_event_to_applied_seconds_bucket{cause="member", le="30.0"}', values: 0+1x60}
      - {series: 'fleetstream_event_to_applied_seconds_bucket{cause="member", le="60.0"}', values: 0+1x60}
      - {series: 'fleetstream_event_to_applied_seconds_bucket{cause="member", le="+Inf"}', values: 0+1x60}
      - {series: 'fleetstream_event_to_applied_seconds_bucket{cause="hub", le="30.0"}', values: 0x60}
      - {series: 'fleetstream_event_to_applied_seconds_bucket{cause="hub", le="60.0"}', values: 0+9x60}
      - {series: 'fleetstream_event_to_applied_seconds_bucket{cause="hub", le="+Inf"}', values: 0+9x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: []}

  - name: services that vanish, lag or are not ready
    interval: 1m
    input_series:
      - {series: 'fleetstream_ready{instance="a"}', values: 0x20}
      - {series: 'fleetstream_ready{instance="b"}', values: 1x20}
      - {series: 'fleetstream_consumer_lag_records{consumer="reconciler", topic="events", instance="a"}', values: NaN+0x20}
      - {series: 'fleetstream_consumer_lag_records{consumer="reconciler", topic="events", instance="b"}', values: 5000x20}
      - {series: 'fleetstream_consumer_lag_records{consumer="reconciler", topic="events", instance="c"}', values: 5000x20}
      - {series: 'fleetstream_consumer_lag_records{consumer="applier", topic="commands"}', values: 0x5 stale}
      - {series: 'fleetstream_consumer_lag_records{consumer="console", topic="audit"}', values: 0x20}
      - {series: 'fleetstream_dead_letters_total{stage="reconcile"}', values: 0x10 1x10}
    alert_rule_test:
      - alertname: FleetstreamServiceMissing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, consumer: applier}
            exp_annotations: {summary: No applier is being scraped.}
      - alertname: FleetstreamHubUnwatched
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No event source hears from all of its watches on the hub.}
      - alertname: FleetstreamNotReady
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a is not ready; its /readyz says why.}
      - alertname: FleetstreamConsumerLagging
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, consumer: reconciler, topic: events}
            exp_annotations: {summary: The reconciler is 5000 records behind on events.}
      - alertname: FleetstreamDeadLetters
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, stage: reconcile}
            exp_annotations: {summary: The stage reconcile has set records aside in the last hour.}

  - name: what is counted before a first scrape is reported for an hour, like what is counted later
    interval: 1m
    input_series:
      - {series: 'process_uptime_seconds{instance="a"}', values: 20+60x90}
      - {series: 'fleetstream_offset_resets_total{consumer="applier", instance="a"}', values: 4x90}
      - {series: 'fleetstream_offset_resets_total{consumer="reconciler", instance="a"}', values: 0x70 1x19}
      - {series: 'fleetstream_dead_letters_total{stage="history", instance="a"}', values: 1x90}
    alert_rule_test:
      - alertname: FleetstreamOffsetReset
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, consumer: applier}
            exp_annotations: {summary: The applier could not go on where it had stopped in Kafka.}
      - alertname: FleetstreamOffsetReset
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: warning, consumer: reconciler}
            exp_annotations: {summary: The reconciler could not go on where it had stopped in Kafka.}
      - alertname: FleetstreamDeadLetters
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, stage: history}
            exp_annotations: {summary: The stage history has set records aside in the last hour.}
      - {alertname: FleetstreamDeadLetters, eval_time: 80m, exp_alerts: []}

  - name: watches that fall silent, but not a stale watcher's while its successor hears
    interval: 1m
    input_series:
      - {series: 'fleetstream_watch_age_seconds{cluster="prod", member="_hub"}', values: 0+60x20}
      - {series: 'fleetstream_watch_age_seconds{cluster="prod", member="east"}', values: 0+60x20}
      - {series: 'fleetstream_watch_age_seconds{cluster="prod", member="west", instance="stale"}', values: 0+60x20}
      - {series: 'fleetstream_watch_age_seconds{cluster="prod", member="west", instance="new"}', values: 30x20}
    alert_rule_test:
      - {alertname: FleetstreamWatchStale, eval_time: 10m, exp_alerts: []}
      - alertname: FleetstreamWatchStale
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, member: east}
            exp_annotations: {summary: "A watch on east is silent, so drift there may go unnoticed."}
      - alertname: FleetstreamHubUnwatched
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No event source hears from all of its watches on the hub.}

  - name: a fleet in trouble, seen by two consoles
    interval: 1m
    input_series:
      - {series: 'fleetstream_clusters_unreachable{instance="a"}', values: 2x45}
      - {series: 'fleetstream_clusters_unreachable{instance="b"}', values: 2x45}
      - {series: 'fleetstream_installations{state="Failed", instance="a"}', values: NaN+0x45}
      - {series: 'fleetstream_installations{state="Failed", instance="b"}', values: 3x45}
      - {series: 'fleetstream_applier_outcomes_total{result="Failed"}', values: 0+10x45}
      - {series: 'fleetstream_applier_outcomes_total{result="Created"}', values: 0+10x45}
      - {series: 'fleetstream_drift_total{mode="Correct"}', values: 0+6x45}
      - {series: 'fleetstream_longest_applying_seconds{instance="a"}', values: NaN+0x45}
      - {series: 'fleetstream_longest_applying_seconds{instance="b"}', values: 0+60x45}
      - {series: 'fleetstream_event_to_applied_seconds_bucket{cause="member", le="30.0"}', values: 0+8x45}
      - {series: 'fleetstream_event_to_applied_seconds_bucket{cause="member", le="60.0"}', values: 0+10x45}
      - {series: 'fleetstream_event_to_applied_seconds_bucket{cause="member", le="+Inf"}', values: 0+10x45}
    alert_rule_test:
      - alertname: FleetstreamClustersUnreachable
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Clusters that cannot be reached: 2."}
      - alertname: FleetstreamInstallationsFailed
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Installations that have failed: 3."}
      - alertname: FleetstreamApplyingTooLong
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: An installation has been Applying for 11m 0s.}
      - alertname: FleetstreamWritesFailing
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 50% of the commands fail.}
      - alertname: FleetstreamHealingSlow
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: A tenth of the answers to changes on members take more than 30 s.}
      - alertname: FleetstreamDriftRecurring
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Something keeps changing objects that Fleetstream then changes back.}

  - name: a disk that fills, and one that is as full but stays so
    interval: 1m
    input_series:
      - {series: 'fleetstream_disk_free_bytes{instance="a"}', values: 2000-1x120}
      - {series: 'fleetstream_disk_free_bytes{instance="b"}', values: 2000x120}
      - {series: 'fleetstream_disk_size_bytes{instance="a"}', values: 10000x120}
      - {series: 'fleetstream_disk_size_bytes{instance="b"}', values: 10000x120}
    alert_rule_test:
      - alertname: FleetstreamDiskFilling
        eval_time: 100m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: The disk of a will be full within three days.}
