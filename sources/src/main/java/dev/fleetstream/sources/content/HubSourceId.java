package dev.fleetstream.sources.content;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.schemas.json.Json;
import tools.jackson.databind.JsonNode;

/** Names a hub object that holds manifests. */
public record HubSourceId(Kind kind, String namespace, String name) {
  /** As Kubernetes spells them. */
  public enum Kind {
    ConfigMap,
    Secret;

    public ApiPath path() {
      return this == Secret ? ApiPath.SECRETS : ApiPath.CONFIG_MAPS;
    }
  }

  public static HubSourceId of(Kind kind, JsonNode reference) {
    return new HubSourceId(kind, Json.text(reference, "/namespace"), Json.text(reference, "/name"));
  }

  public ApiPath path() {
    return kind.path().in(namespace).named(name);
  }

  /** Its key in sourceVersions. */
  public String key() {
    return kind + "/" + namespace + "/" + name;
  }

  @Override
  public String toString() {
    return kind + " " + namespace + "/" + name;
  }
}
