package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.sandbox.binaries.KubeBinaries;
import dev.fleetstream.testkit.LossyProxy;
import dev.fleetstream.testkit.Scratch;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Fleetstream as in production, with a process for each service, and servers that no other test
 * uses. Its folder stays under target, for looking into a failure.
 */
final class Testbed implements AutoCloseable {
  static final List<String> SERVICES = List.of("event-source", "reconciler", "applier", "console");

  /** Of the services that face the clusters. */
  static final int HEAP_MEGABYTES = 96;

  /** A lost command is sent again within two minutes, and a later fault may take that one too. */
  static final Duration AFTER_A_LOSS = Duration.ofMinutes(4);

  // A process that is frozen or gone is given up on sooner than by default, so that a fault is over
  // sooner.
  private static final String KAFKA_CONFIG =
      """
      session.timeout.ms=4000
      transaction.timeout.ms=6000
      commit.interval.ms=100
      """;

  final Path folder = Path.of(System.getProperty("fleetstream.logs")).resolveSibling("faults");
  final Brokers broker = Brokers.in(folder.resolve("kafka"));
  final KafkaSettings kafka = new KafkaSettings(broker.address(), KafkaSettings.DEFAULT_PREFIX);

  /** The hub, which is a member too, and two that share a partition. */
  final List<Site> members = new ArrayList<>();

  /** Fleetstream reaches the member east through it. */
  LossyProxy proxy;

  private final List<Instance> instances = new CopyOnWriteArrayList<>();
  private final AtomicInteger instancesMade = new AtomicInteger();
  private final ExecutorService threads = Executors.newCachedThreadPool();

  interface Task {
    void run() throws Exception;
  }

  static ConditionFactory patiently() {
    return eventually()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(200))
        .dontCatchUncaughtExceptions();
  }

  static void pause(Duration time) {
    try {
      Thread.sleep(time.toMillis());
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  void start() throws Exception {
    Scratch.delete(Files.createDirectories(folder));
    Files.writeString(Files.createDirectories(folder).resolve("kafka.properties"), KAFKA_CONFIG);
    KubeBinaries binaries = KubeBinaries.locate(System.err::println);
    List<Future<Site>> sites =
        Stream.of("hub", "east", "north")
            .map(name -> threads.submit(() -> new Site(name, binaries, folder.resolve(name))))
            .toList();
    broker.start();
    for (Future<Site> site : sites) {
      members.add(site.get());
    }
    proxy = new LossyProxy(member("east").cluster());
    together(SERVICES.stream().<Task>map(service -> () -> add(service)).toList());
    hub().cluster().apply(members.stream().map(this::registration).collect(joining()));
  }

  Site hub() {
    return member("hub");
  }

  Site member(String name) {
    return members.stream().filter(site -> site.name.equals(name)).findFirst().orElseThrow();
  }

  List<Instance> instances() {
    return List.copyOf(instances);
  }

  List<Instance> instances(String service) {
    return instances.stream().filter(instance -> instance.service.equals(service)).toList();
  }

  Instance console() {
    return instances("console").get(0);
  }

  void add(String service) throws IOException {
    int heap = Set.of("event-source", "applier").contains(service) ? HEAP_MEGABYTES : 256;
    Instance instance =
        new Instance(
            service,
            folder.resolve(service + "-" + instancesMade.incrementAndGet()),
            Map.of(
                "KUBECONFIG",
                hub().cluster().kubeconfig().toString(),
                "FLEETSTREAM_KAFKA",
                broker.address(),
                "FLEETSTREAM_KAFKA_CONFIG",
                folder.resolve("kafka.properties").toString(),
                "JAVA_OPTS",
                Product.QUICK_START + " -Xmx" + heap + "m",
                "FLEETSTREAM_PARTITIONS",
                "2"));
    instances.add(instance);
    instance.start();
  }

  void remove(Instance instance) {
    instances.remove(instance);
    instance.stop();
  }

  /** After all have ended. They keep their folders. */
  void startOneOfEachAgain() throws InterruptedException, ExecutionException {
    instances.retainAll(SERVICES.stream().map(service -> instances(service).get(0)).toList());
    together(instances.stream().<Task>map(instance -> instance::start).toList());
  }

  Product.Run run(String... arguments) {
    return Product.run(
        Map.of(
            "KUBECONFIG",
            hub().cluster().kubeconfig().toString(),
            "FLEETSTREAM_SERVER",
            console().url()),
        arguments);
  }

  JsonNode ask(String route) throws IOException, InterruptedException {
    HttpResponse<String> answer = console().daemon().get("/api/v1/" + route);
    if (answer.statusCode() != 200) {
      throw new IOException(route + ": " + answer.body());
    }
    return JsonMapper.shared().readTree(answer.body());
  }

  /** The console's audit records of one member, oldest first. */
  List<JsonNode> audit(Site member) throws IOException, InterruptedException {
    List<JsonNode> records = new ArrayList<>();
    for (String after = ""; ; ) {
      JsonNode page = ask("audit?limit=1000&cluster=" + member.name + after).required("records");
      if (page.isEmpty()) {
        return records;
      }
      page.forEach(records::add);
      after = "&after=" + page.get(page.size() - 1).required("cursor").asString();
    }
  }

  /**
   * Returns once some member has been given that revision or a later one, which takes every service
   * but the console.
   */
  void awaitWriteOf(int revision) {
    patiently()
        .alias("revision " + revision + " reaches a member")
        .atMost(AFTER_A_LOSS)
        .pollInterval(Duration.ofMillis(20))
        .until(() -> members.stream().anyMatch(member -> member.log.latestRevision() >= revision));
  }

  /** No fault is a reason for a service that has started to end. */
  void assertAllAlive() {
    assertThat(instances)
        .filteredOn(instance -> !instance.daemon().process.isAlive())
        .map(instance -> instance + "\n" + instance.daemon().output())
        .as("services that ended by themselves")
        .isEmpty();
  }

  /** Waits for all, and then throws the first one's failure. */
  void together(List<Task> tasks) throws InterruptedException, ExecutionException {
    for (Future<Object> task :
        threads.invokeAll(
            tasks.stream()
                .<Callable<Object>>map(
                    task ->
                        () -> {
                          task.run();
                          return task;
                        })
                .toList())) {
      task.get();
    }
  }

  private String registration(Site member) {
    return """
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: %1$s, namespace: fleetstream}
        data: {value: %2$s}
        ---
        apiVersion: fleetstream.dev/v1alpha1
        kind: FleetCluster
        metadata: {name: %1$s, labels: {site: %1$s}}
        spec: {connection: {kubeconfigSecret: {namespace: fleetstream, name: %1$s}}}
        """
        .formatted(
            member.name,
            Fleet.base64(
                member.name.equals("east")
                    ? proxy.kubeconfigText()
                    : member.cluster().kubeconfigText()));
  }

  @Override
  public void close() throws IOException {
    threads.shutdownNow();
    instances.forEach(instance -> instance.daemon().kill());
    broker.kill();
    members.forEach(Site::close);
    if (proxy != null) {
      proxy.close();
    }
  }
}
