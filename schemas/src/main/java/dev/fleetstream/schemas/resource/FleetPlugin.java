package dev.fleetstream.schemas.resource;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;

/** An add-on, and where it belongs. */
@Group(FleetKind.GROUP)
@Version(FleetKind.VERSION)
@Categories("fleet")
@JsonClassDescription(
    "An add-on that Fleetstream keeps installed on the clusters that it belongs on.")
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class FleetPlugin extends CustomResource<PluginSpec, PluginStatus> {
  private static final long serialVersionUID = 1L;
}
