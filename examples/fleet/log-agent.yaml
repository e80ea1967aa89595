# Templates, parameters and overrides: one definition, with other settings on each cluster.
apiVersion: fleetstream.dev/v1alpha1
kind: FleetPlugin
metadata:
  name: log-agent
spec:
  installStrategy:
    type: Selector
    clusterSelector: {}
  namespace: logging
  parameters:
    level: info
    tag: 3.0.2
    endpoint: logs.us.example.com
  overrides:
    - clusterSelector:
        matchExpressions: [{key: region, operator: In, values: [eu-west, eu-north]}]
      parameters: {endpoint: logs.eu.example.com}
    - clusterSelector:
        matchLabels: {env: staging}
      parameters: {level: debug}
  # A new revision goes to staging first. A real soak would take minutes.
  rollout:
    waves:
      - {name: staging, clusterSelector: {matchLabels: {env: staging}}, soak: 1s}
      - {name: prod, clusterSelector: {}}
    progressDeadline: 10m
    onFailure: Rollback
  resources:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: log-agent}
      data:
        CLUSTER: "${{ cluster.name }}"
        LEVEL: "${{ params.level }}"
        OUTPUT: "https://${{ params.endpoint }}/ingest"
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: log-agent}
      spec:
        selector:
          matchLabels: {app: log-agent}
        template:
          metadata:
            labels: {app: log-agent}
          spec:
            containers:
              - name: agent
                image: "registry.example.com/platform/log-agent:${{ params.tag }}"
                envFrom:
                  - configMapRef: {name: log-agent}
