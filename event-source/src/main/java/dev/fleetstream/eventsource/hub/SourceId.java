package dev.fleetstream.eventsource.hub;

import dev.fleetstream.access.ApiPath;
import dev.fleetstream.schemas.json.Json;
import tools.jackson.databind.JsonNode;

/** Names a hub object that holds manifests. */
record SourceId(Kind kind, String namespace, String name) {
  /** As Kubernetes spells them. */
  enum Kind {
    ConfigMap,
    Secret;

    ApiPath path() {
      return this == Secret ? ApiPath.SECRETS : ApiPath.CONFIG_MAPS;
    }
  }

  static SourceId of(Kind kind, JsonNode reference) {
    return new SourceId(kind, Json.text(reference, "/namespace"), Json.text(reference, "/name"));
  }

  ApiPath path() {
    return kind.path().in(namespace).named(name);
  }

  /** Its key in sourceVersions. */
  String key() {
    return kind + "/" + namespace + "/" + name;
  }

  @Override
  public String toString() {
    return kind + " " + namespace + "/" + name;
  }
}
