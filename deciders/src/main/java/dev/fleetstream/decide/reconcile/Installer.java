package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.Withdrawal;
import dev.fleetstream.avro.state.HeldPrune;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.core.Grace;
import dev.fleetstream.decide.hooks.Binder;
import dev.fleetstream.decide.hooks.BoundHook;
import dev.fleetstream.decide.render.RenderInputs;
import dev.fleetstream.decide.render.Renderer;
import dev.fleetstream.decide.render.Rendering;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.resource.Drift;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Renders assignments, and turns each result into the plugin's hooks and its claims on objects. */
record Installer(Member member, Inventory inventory, HookBook book, Offspring offspring) {
  /** A timer: render a plugin if it is stale. */
  static final String RENDER = "render";

  /** The revision whose content commands write: that of the last good render. */
  static int renderedRevision(Installation installation) {
    return installation.getRenderedRevision() < 0
        ? installation.getRevision()
        : installation.getRenderedRevision();
  }

  static @Nullable String renderedCommit(Installation installation) {
    return installation.getRenderedRevision() < 0
        ? installation.getCommit()
        : installation.getRenderedCommit();
  }

  void assign(Assignment assignment) {
    String plugin = assignment.getPlugin();
    Installation installation = inventory.installation(plugin);
    installation.setToken(assignment.getToken());
    installation.setRenderedCommit(renderedCommit(installation));
    installation.setRenderedRevision(renderedRevision(installation));
    if (assignment.getRecoveredAt() >= assignment.getRevision()) {
      // Its Helm hooks ran after this store's time.
      new Releases(member, inventory, plugin).forgetHistory();
    }
    installation.setRollback(
        assignment.getOccasion() == Action.Rollback
            || (installation.getRollback()
                && installation.getRevision() == assignment.getRevision()));
    new ChartHooks(member, inventory, plugin).control(assignment.getHookControls());
    installation.setRevision(assignment.getRevision());
    new Handovers(member, inventory).cancel(plugin);
    installation.setRemoving(false);
    installation.setCommit(assignment.getCommit());
    if (assignment.getOccasion() != null) {
      new AuditTrail(member.step)
          .recordOccasion(
              assignment.getOccasion(),
              plugin,
              requireNonNullElse(assignment.getOccasionReason(), ""),
              new Impulse(assignment.getCause(), assignment.getChangedBy(), null));
    }
    member.assignments.put(plugin, assignment);
    renderSoon(plugin, assignment.getCause(), assignment.getChangedBy());
    control(
        plugin,
        assignment.getPaused(),
        assignment.getAccount(),
        Json.parse(assignment.getSpec()).at("/drift/mode").asString(Drift.Mode.Correct.name()));
  }

  void withdraw(Withdrawal withdrawal) {
    String plugin = withdrawal.getPlugin();
    Installation installation = inventory.installation(plugin);
    installation.setToken(withdrawal.getToken());
    installation.setCause(withdrawal.getCause());
    installation.setChangedBy(withdrawal.getChangedBy());
    installation.setLacksContent(false);
    member.state.getHeldPrunes().remove(plugin);
    member.touched.add(plugin);
    new ChartHooks(member, inventory, plugin).control(withdrawal.getHookControls());
    if (withdrawal.getFrozen()) {
      member.step.note(
          Finding.Withdrawn, "its objects stay as they were last rendered", null, plugin, null);
      setStale(plugin, false);
      member.assignments.remove(plugin);
      control(plugin, withdrawal.getPaused(), withdrawal.getAccount(), installation.getDriftMode());
      return;
    }
    if (withdrawal.getApproved()) {
      new AuditTrail(member.step)
          .recordOccasion(
              Action.Approve, plugin, "the held removal was approved", Impulse.of(installation));
    }
    installation.setRemoving(true);
    installation.setPruning(null);
    new Handovers(member, inventory).begin(withdrawal);
    installation.setRenderError(null);
    installation.setApis(List.of());
    installation.setAwaited(List.of());
    new Obstacles(member).ofRender(plugin, List.of());
    // The contributions of a plugin that is not known stay as they are.
    installation.setRendered(installation.getRendered() && !withdrawal.getOrphan());
    setStale(plugin, false);
    member.assignments.remove(plugin);
    member.step.note(
        Finding.Withdrawn,
        withdrawal.getOrphan() ? "its objects stay" : "its objects go",
        null,
        plugin,
        null);
    book.revisit(plugin);
    book.withdraw(plugin);
    long since = member.step.now() - (withdrawal.getWaited() ? Grace.MILLIS : 0);
    Releases releases = new Releases(member, inventory, plugin);
    if (withdrawal.getOrphan()) {
      releases.forget();
    } else {
      releases.withdraw(since);
    }
    for (String id : inventory.objectsOf(plugin)) {
      if (withdrawal.getOrphan() && withdrawal.getHandover() == Handover.None) {
        inventory.abandon(id, plugin, Impulse.of(installation));
      } else if (withdrawal.getOrphan() || !releases.retains(id)) {
        inventory.release(id, plugin, Impulse.of(installation), since);
      }
    }
    control(plugin, withdrawal.getPaused(), withdrawal.getAccount(), installation.getDriftMode());
  }

  void renderSoon(String plugin, Position cause, @Nullable String changedBy) {
    Installation installation = member.installations.require(plugin);
    setStale(plugin, true);
    installation.setCause(cause);
    installation.setChangedBy(changedBy);
    member.step.timers().set(member.step.now(), RENDER, plugin);
  }

  /** All or nothing: a render that fails leaves the claims and hooks of the last good one. */
  void render(String plugin) {
    Installation installation = member.installations.get(plugin);
    if (installation == null || !installation.getStale() || !member.isCleared()) {
      return;
    }
    setStale(plugin, false);
    Assignment assignment = member.assignments.require(plugin);
    // Placement sends it again when it finds that this plugin has no report.
    installation.setLacksContent(
        !new Content(member.step).holdsAll(plugin, assignment.getContent()));
    if (!installation.getLacksContent()) {
      member.step.attempt(
          "revision " + assignment.getRevision() + " of the plugin " + plugin,
          () -> render(assignment, installation),
          why -> refuse(plugin, why));
    }
  }

  private void render(Assignment assignment, Installation installation) {
    String plugin = assignment.getPlugin();
    RenderInputs recipe = book.recipe(assignment);
    Content content = new Content(member.step);
    List<BoundHook> hooks;
    Rendering rendering;
    try {
      Renderer renderer = new Renderer(recipe);
      hooks = new Binder(recipe, renderer).bind();
      rendering = renderer.render(assignment.getContent(), hash -> content.read(plugin, hash));
    } catch (FleetstreamException e) {
      refuse(plugin, String.valueOf(e.getMessage()));
      return;
    }
    // A rollback takes away only what the revision that it undoes has brought.
    HeldPrune excess =
        assignment.getOccasion() == Action.Rollback
            ? null
            : new PruneLimit(member, inventory, book)
                .judge(assignment, recipe, hooks, rendering)
                .orElse(null);
    boolean approved = excess != null && excess.getKey().equals(assignment.getApprovedPrune());
    if (excess != null && !approved && assignment.getRecoveredAt() == 0) {
      member.state.getHeldPrunes().put(plugin, excess);
      installation.setRenderError(null);
      installation.setReadsFacts(true);
      member.step.note(Finding.Held, excess.getMessage(), null, plugin, null);
      return;
    }
    if (approved) {
      new AuditTrail(member.step)
          .recordOccasion(
              Action.Approve,
              plugin,
              "the deletions beyond spec.maxPrune were approved",
              Impulse.of(installation));
    }
    member.state.getHeldPrunes().remove(plugin);
    installation.setRenderedRevision(assignment.getRevision());
    installation.setRenderedCommit(assignment.getCommit());
    installation.setRendered(true);
    installation.setRenderError(null);
    installation.setApis(List.copyOf(rendering.apis()));
    installation.setAwaited(List.copyOf(rendering.awaited()));
    installation.setReadsFacts(recipe.variables().clusterWasRead());
    member.step.spend(rendering.objects().size());
    member.step.note(
        Finding.Rendered,
        "revision %s gives %s"
            .formatted(
                assignment.getRevision(), Phrases.count(rendering.objects().size(), "object")),
        null,
        plugin,
        null);
    new Obstacles(member).ofRender(plugin, rendering.unserved());
    book.register(assignment, hooks);
    new Handovers(member, inventory).rendered(assignment);
    claim(
        assignment, recipe.spec(), rendering, Impulse.of(installation), excess == null || approved);
    // What this plugin has taken over, a held one would no longer delete.
    for (String held : new TreeSet<>(member.state.getHeldPrunes().keySet())) {
      Installation other = member.installations.require(held);
      renderSoon(held, other.getCause(), other.getChangedBy());
    }
  }

  private void refuse(String plugin, String why) {
    Installation installation = member.installations.require(plugin);
    installation.setRenderError(why);
    installation.setReadsFacts(true);
    member.state.getHeldPrunes().remove(plugin);
    member.step.note(Finding.Refused, why, null, plugin, null);
  }

  /**
   * Puts a render's objects in the place of the last one's.
   *
   * @param prune false if the store is older than the hub's status, and too many objects would go.
   *     Holding the render would then heal the cluster to an old revision, so they are left behind.
   */
  private void claim(
      Assignment assignment, PluginSpec spec, Rendering rendering, Impulse impulse, boolean prune) {
    String plugin = assignment.getPlugin();
    Releases releases = new Releases(member, inventory, plugin);
    Set<String> alsoHooks = releases.register(assignment, spec, rendering, prune);
    SortedSet<String> dropped = inventory.objectsOf(plugin);
    for (Rendering.Desired desired : rendering.objects()) {
      PluginClaim claim = Claims.on(desired, assignment, spec);
      if (alsoHooks.contains(Identity.of(desired.ref()))) {
        claim.setRelease(null);
      }
      dropped.remove(Identity.of(desired.ref()));
      inventory.claim(desired.ref(), desired.manifest(), claim, impulse);
    }
    dropped.removeIf(releases::retains);
    for (String id : dropped) {
      TrackedObject object = member.objects.get(id);
      if (object != null
          && Claims.of(object, plugin).filter(claim -> claim.getDepth() == 0).isPresent()) {
        if (prune) {
          inventory.release(id, plugin, impulse);
        } else {
          inventory.abandon(id, plugin, impulse);
        }
        offspring.refresh(plugin, id, impulse);
      }
    }
  }

  /** Controls take effect at once, even if the render that comes with them fails. */
  private void control(
      String plugin, @Nullable String paused, @Nullable String account, String driftMode) {
    Installation installation = member.installations.require(plugin);
    if (!Objects.equals(paused, installation.getPaused())
        || !Objects.equals(account, installation.getAccount())
        || !driftMode.equals(installation.getDriftMode())) {
      installation.setAccount(account);
      installation.setPaused(paused);
      installation.setDriftMode(driftMode);
      for (String id : inventory.objectsOf(plugin)) {
        TrackedObject object = member.objects.require(id);
        Inventory.forgive(object);
        inventory.review(object);
      }
      book.revisit(plugin);
    }
  }

  private void setStale(String plugin, boolean stale) {
    member.installations.require(plugin).setStale(stale);
    member.touched.add(plugin);
    Stream<String> others =
        member.state.getRendering().stream().filter(other -> !other.equals(plugin));
    member.state.setRendering((stale ? Stream.concat(others, Stream.of(plugin)) : others).toList());
  }
}
