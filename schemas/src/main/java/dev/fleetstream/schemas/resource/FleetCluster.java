package dev.fleetstream.schemas.resource;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import dev.fleetstream.schemas.resource.status.ClusterStatus;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;

/** A member of the fleet. */
@Group(FleetKind.GROUP)
@Version(FleetKind.VERSION)
@Categories("fleet")
@JsonClassDescription("A cluster on which Fleetstream installs plugins.")
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class FleetCluster extends CustomResource<ClusterSpec, ClusterStatus> {
  private static final long serialVersionUID = 1L;
}
