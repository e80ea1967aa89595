package dev.fleetstream.schemas.resource;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import org.jspecify.annotations.Nullable;

/** A place that holds manifests. */
@ValidationRule(
    value = "has(self.configMap) != has(self.secret)",
    message = "set exactly one of configMap and secret")
public record Source(
    @JsonPropertyDescription(
            "A ConfigMap on the hub. Each key holds manifests: text in data, or gzip in binaryData.")
        @Nullable HubObject configMap,
    @JsonPropertyDescription(
            "A Secret of type fleetstream.dev/manifests on the hub, for manifests that hold Secrets. Each key holds"
                + " manifests: text, or gzip if the key ends in .gz.")
        @Nullable HubObject secret,
    @JsonPropertyDescription(
            "Evaluate ${{ CEL }} in these manifests. By default they are taken literally.")
        @Nullable Boolean template) {

  /** An object on the hub. */
  public record HubObject(
      @Required @Size(min = 1) @JsonPropertyDescription("Its namespace.") String namespace,
      @Required @Size(min = 1) @JsonPropertyDescription("Its name.") String name) {}
}
