apiVersion: v2
name: fleetstream
description: Keeps add-ons installed and correct across a fleet of Kubernetes clusters. Install it on the hub.
type: application
version: 0.2.0
appVersion: 0.2.0
# With -0, versions such as v1.30.4-gke.100 count too.
kubeVersion: ">=1.30.0-0"
