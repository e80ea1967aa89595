package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;

import dev.fleetstream.testkit.KubeApi;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The people of a busy fleet: they change plugins on the hub, and meddle with objects on the
 * members.
 */
final class Churn {
  /** A plugin on all members, which changes only when a test asks for that. */
  static final String STEADY = "steady";

  private static final String PLUGINS = "/apis/fleetstream.dev/v1alpha1/fleetplugins";
  private static final int CHANGING_PLUGINS = 3;
  private static final int MOST_OBJECTS = 16;
  private static final int DRIFTS_A_CHANGE = 2;
  private static final Duration PACE = Duration.ofMillis(800);

  final Blueprint blueprint = new Blueprint();
  final AtomicInteger drifts = new AtomicInteger();
  private final Site hub;
  private final List<Site> members;
  private final Random random;

  /** Plugins whose latest change the hub has not confirmed, oldest first. */
  private final Deque<String> unconfirmed = new ArrayDeque<>();

  private int pluginsMade;
  private volatile boolean running;
  private CompletableFuture<Void> work = CompletableFuture.completedFuture(null);

  Churn(Site hub, List<Site> members, long seed) {
    this.hub = hub;
    this.members = members;
    this.random = new Random(seed);
  }

  synchronized void install() {
    set(STEADY, everywhere(), Set.of(0, 1, 2, 3), Set.of());
    for (int i = 0; i < CHANGING_PLUGINS; i++) {
      addPlugin();
    }
    tellHub();
  }

  void start() {
    running = true;
    work =
        CompletableFuture.runAsync(
            () -> {
              for (int step = 0; running; step++) {
                if (step % (DRIFTS_A_CHANGE + 1) == 0) {
                  change();
                } else {
                  drift();
                }
                Testbed.pause(PACE);
              }
            },
            task -> new Thread(task, "churn").start());
  }

  /** Returns once the hub has every change. */
  void stop() {
    running = false;
    work.join();
    eventually().until(this::tellHub);
  }

  /** Gives all objects of a plugin a new revision, and returns it. */
  synchronized int rewrite(String name) {
    Blueprint.Plugin plugin = blueprint.plugin(name);
    set(name, plugin.clusters(), plugin.revisions().keySet(), plugin.revisions().keySet());
    tellHub();
    return blueprint.changes();
  }

  synchronized int rewriteAny() {
    return rewrite(anyChanging());
  }

  synchronized void drop(String name, int object) {
    Blueprint.Plugin plugin = blueprint.plugin(name);
    Set<Integer> objects = new TreeSet<>(plugin.revisions().keySet());
    objects.remove(object);
    set(name, plugin.clusters(), objects, Set.of());
    tellHub();
  }

  /** A command that wrote one of these and lost its outcome no longer finds its result in place. */
  void editWhatWasJustWritten() {
    for (Site member : members) {
      List<ServerLog.Write> writes = member.log.writes();
      writes.subList(Math.max(0, writes.size() - 3), writes.size()).stream()
          .filter(write -> write.revision() > 0)
          .forEach(write -> edit(member, write.object()));
    }
  }

  void edit(Site member, String object) {
    String data = object.startsWith("secrets/") ? "stringData" : "data";
    meddle(member, "PATCH", object, "{\"%s\": {\"site\": \"edited\"}}".formatted(data));
  }

  private synchronized void change() {
    if (!tellHub()) {
      return;
    }
    Blueprint.Plugin plugin = blueprint.plugin(anyChanging());
    Set<Integer> objects = new TreeSet<>(plugin.revisions().keySet());
    int dice = random.nextInt(20);
    if (dice == 0) {
      blueprint.remove(plugin.name());
      unconfirmed.add(plugin.name());
      addPlugin();
    } else if (dice <= 2) {
      Set<String> clusters = everywhere();
      if (plugin.clusters().equals(clusters)) {
        clusters.remove(any(members).name);
      }
      set(plugin.name(), clusters, objects, Set.of());
    } else {
      objects.removeAll(someObjects(2));
      objects.addAll(someObjects(4));
      set(plugin.name(), plugin.clusters(), objects, someObjects(4));
    }
    tellHub();
  }

  private void drift() {
    Site member = any(members);
    String object = any(List.copyOf(blueprint.wantedOn(member.name).keySet()));
    if (object.contains(STEADY)) {
      return;
    }
    switch (random.nextInt(5)) {
      case 0, 1 -> meddle(member, "DELETE", object, "");
      case 2 -> meddle(member, "PATCH", object, "{\"metadata\": {\"labels\": null}}");
      default -> edit(member, object);
    }
  }

  private void meddle(Site member, String method, String object, String patch) {
    try {
      member
          .api
          .send(
              method, Blueprint.path(object), patch.isEmpty() ? KubeApi.JSON : KubeApi.MERGE, patch)
          .ifPresent(answer -> drifts.incrementAndGet());
    } catch (IOException down) {
      // There will be other drift.
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  private void addPlugin() {
    set("p" + ++pluginsMade, everywhere(), someObjects(MOST_OBJECTS), Set.of());
  }

  private void set(
      String name, Set<String> clusters, Set<Integer> objects, Set<Integer> rewritten) {
    blueprint.set(name, clusters, objects, rewritten);
    unconfirmed.add(name);
  }

  /** A request that a dying hub may or may not have stored is sent again, until that is certain. */
  private synchronized boolean tellHub() {
    try {
      for (; !unconfirmed.isEmpty(); unconfirmed.remove()) {
        String path = PLUGINS + "/" + unconfirmed.element();
        Blueprint.Plugin plugin = blueprint.plugin(unconfirmed.element());
        // A server that is starting answers 404 for all custom resources.
        boolean stored =
            plugin == null
                ? hub.api.send("DELETE", path, KubeApi.JSON, "").isPresent()
                    || !pluginsOnHub().contains(unconfirmed.element())
                : hub.api
                    .send(
                        "PATCH",
                        path + "?fieldManager=tests&force=true",
                        KubeApi.APPLY,
                        plugin.manifest())
                    .isPresent();
        if (!stored) {
          return false;
        }
      }
      return true;
    } catch (IOException down) {
      return false;
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  List<String> pluginsOnHub() throws IOException, InterruptedException {
    return hub.api
        .get(PLUGINS)
        .orElseThrow(() -> new IOException("the hub serves no FleetPlugins"))
        .path("items")
        .valueStream()
        .map(item -> item.at("/metadata/name").asString())
        .toList();
  }

  private Set<String> everywhere() {
    return new TreeSet<>(members.stream().map(member -> member.name).toList());
  }

  private String anyChanging() {
    return any(blueprint.plugins().stream().filter(name -> !name.equals(STEADY)).toList());
  }

  private Set<Integer> someObjects(int draws) {
    return new TreeSet<>(random.ints(draws, 0, MOST_OBJECTS).boxed().toList());
  }

  private <T> T any(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }
}
