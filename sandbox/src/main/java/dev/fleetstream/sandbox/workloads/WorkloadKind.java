package dev.fleetstream.sandbox.workloads;

import tools.jackson.databind.JsonNode;

/** The kinds whose status is simulated. */
public enum WorkloadKind {
  DEPLOYMENT("/apis/apps/v1", "deployments"),
  STATEFUL_SET("/apis/apps/v1", "statefulsets"),
  DAEMON_SET("/apis/apps/v1", "daemonsets"),
  JOB("/apis/batch/v1", "jobs"),
  POD("/api/v1", "pods");

  private final String api;
  private final String resource;

  WorkloadKind(String api, String resource) {
    this.api = api;
    this.resource = resource;
  }

  String resource() {
    return resource;
  }

  String collectionPath() {
    return api + "/" + resource;
  }

  // The server admits only DNS names for these kinds, so nothing needs escaping.
  String statusPath(JsonNode object) {
    return "%s/namespaces/%s/%s/%s/status"
        .formatted(
            api,
            object.at("/metadata/namespace").asString(),
            resource,
            object.at("/metadata/name").asString());
  }
}
