package dev.fleetstream.reconciler.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.Withdrawal;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.reconciler.core.Phrases;
import dev.fleetstream.reconciler.render.Expressions;
import dev.fleetstream.reconciler.render.Identity;
import dev.fleetstream.reconciler.render.Renderer;
import dev.fleetstream.reconciler.render.Rendering;
import dev.fleetstream.reconciler.render.Rendering.Desired;
import dev.fleetstream.reconciler.render.Variables;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.List;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/** Renders assignments, and turns each result into the plugin's claims on objects. */
final class Installer {
  /** A timer: render a plugin if it is stale. */
  static final String RENDER = "render";

  private final Member member;
  private final Inventory inventory;
  private final Expressions expressions;

  Installer(Member member, Inventory inventory, Expressions expressions) {
    this.member = member;
    this.inventory = inventory;
    this.expressions = expressions;
  }

  void assign(Assignment assignment) {
    String plugin = assignment.getPlugin();
    Installation installation = inventory.installation(plugin);
    installation.setToken(assignment.getToken());
    installation.setRevision(assignment.getRevision());
    installation.setRemoving(false);
    member.assignments.put(plugin, assignment);
    renderSoon(plugin, assignment.getCause(), assignment.getChangedBy());
  }

  void withdraw(Withdrawal withdrawal) {
    String plugin = withdrawal.getPlugin();
    Installation installation = inventory.installation(plugin);
    installation.setToken(withdrawal.getToken());
    installation.setRemoving(true);
    installation.setStale(false);
    installation.setRenderError(null);
    installation.setApis(List.of());
    installation.setAwaited(List.of());
    installation.setCause(withdrawal.getCause());
    installation.setChangedBy(withdrawal.getChangedBy());
    member.assignments.remove(plugin);
    member.touched.add(plugin);
    member.step.note(
        Finding.Withdrawn,
        withdrawal.getOrphan() ? "its objects stay" : "its objects go",
        null,
        plugin,
        null);
    for (String id : inventory.objectsOf(plugin)) {
      if (withdrawal.getOrphan()) {
        inventory.abandon(id, plugin);
      } else {
        inventory.release(id, plugin);
      }
    }
  }

  void renderSoon(String plugin, Position cause, @Nullable String changedBy) {
    Installation installation = member.installations.require(plugin);
    installation.setStale(true);
    installation.setCause(cause);
    installation.setChangedBy(changedBy);
    member.touched.add(plugin);
    member.step.timers().set(member.step.now(), RENDER, plugin);
  }

  /** All or nothing: a render that fails leaves the claims of the last good one. */
  void render(String plugin) {
    Installation installation = member.installations.get(plugin);
    if (installation == null || !installation.getStale() || member.state.getIdentity() == null) {
      return;
    }
    installation.setStale(false);
    member.touched.add(plugin);
    Assignment assignment = member.assignments.require(plugin);
    PluginSpec spec = Json.bind(Json.parse(assignment.getSpec()), PluginSpec.class);
    Variables variables =
        Variables.of(
            view(assignment), plugin, spec.namespace(), Json.parse(assignment.getParameters()));
    Content content = new Content(member.step);
    Rendering rendering;
    try {
      rendering =
          new Renderer(spec, expressions, variables, member.apis::get)
              .render(assignment.getContent(), hash -> content.read(plugin, hash));
    } catch (FleetstreamException e) {
      installation.setRenderError(e.getMessage());
      installation.setReadsFacts(true);
      member.step.note(Finding.Refused, String.valueOf(e.getMessage()), null, plugin, null);
      return;
    }
    installation.setRenderError(null);
    installation.setApis(List.copyOf(rendering.apis()));
    installation.setAwaited(List.copyOf(rendering.awaited()));
    installation.setReadsFacts(variables.clusterWasRead());
    member.step.spend(rendering.objects().size());
    member.step.note(
        Finding.Rendered,
        "revision %s gives %s"
            .formatted(
                assignment.getRevision(), Phrases.count(rendering.objects().size(), "object")),
        null,
        plugin,
        null);

    SortedSet<String> dropped = inventory.objectsOf(plugin);
    for (Desired desired : rendering.objects()) {
      dropped.remove(Identity.of(desired.ref()));
      inventory.claim(desired, claim(assignment, spec, desired));
    }
    dropped.forEach(id -> inventory.release(id, plugin));
  }

  private Variables.Cluster view(Assignment assignment) {
    return new Variables.Cluster(
        member.name(),
        assignment.getClusterLabels(),
        assignment.getClusterAnnotations(),
        requireNonNullElse(member.state.getVersion(), ""),
        () -> Facts.served(member));
  }

  private static PluginClaim claim(Assignment assignment, PluginSpec spec, Desired desired) {
    return PluginClaim.newBuilder()
        .setPlugin(assignment.getPlugin())
        .setCreated(assignment.getCreated())
        .setApiVersion(desired.ref().getApiVersion())
        .setResource(desired.resource())
        .setHash(Sha256.of(desired.manifest()).substring(0, 32))
        .setAdoption(requireNonNullElse(spec.adoption(), PluginSpec.Adoption.IfNoDiff).name())
        .setImplicit(desired.implicit())
        .setPrune(desired.prune())
        .build();
  }
}
