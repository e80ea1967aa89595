package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.testkit.KubeApi;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Faults on real processes, as docs/reliability.md describes them. Each test leaves a converged
 * fleet to the next.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@ExtendWith(UntilAFailure.class)
@Order(2)
@OwnServers
class ReliabilityIT {
  private static final long SEED = Long.getLong("faults.seed", 1);
  private static final int FAULTS = Integer.getInteger("faults.count", 5);
  private static final Duration OUTAGE = Duration.ofSeconds(Integer.getInteger("faults.outage", 0));
  private static final String STEADY_MAP = "configmaps/steady-0";

  private final Testbed bed = new Testbed();
  private Churn churn;

  /** How many of the faults so far may have lost the answer to a write. */
  private int lostAnswers;

  @BeforeAll
  void start() throws Exception {
    bed.start();
    churn = new Churn(bed.hub(), bed.members, SEED);
    churn.install();
    awaitConvergence();
    ClassArchive.make();
  }

  @AfterEach
  void noWriteDidHarm() {
    churn.stop();
    bed.assertAllAlive();
    for (Site member : bed.members) {
      oracle(member).assertNothingWantedWasDeleted();
      oracle(member).assertNoObjectWentBack();
    }
  }

  @AfterAll
  void stop() throws IOException {
    bed.close();
  }

  @Test
  @Order(1)
  void theFleetComesThroughAStormOfFaultsWithEveryWriteOnRecord() throws Exception {
    awaitEachWriteOnRecord();
    String heads = bed.folder.resolve("heads").toString();
    bed.run("audit", "verify", "--save-heads", heads).succeeded();
    Instant start = Instant.now();

    churn.start();
    Map<Fault, Integer> faults = new Storm(bed, churn, SEED).blow(FAULTS);
    faults.forEach((fault, count) -> lostAnswers += fault.mayLoseAnswers() ? count : 0);
    churn.stop();
    Instant calm = Instant.now();
    awaitConvergence();
    Instant converged = Instant.now();

    Oracle.Tally tally = awaitEachWriteOnRecord();
    assertThat(Path.of(heads)).content().contains("hub:", "east:", "north:");
    assertThat(bed.run("audit", "verify", "--heads", heads).succeeded().out()).contains("intact");
    String replayed = bed.run("replay", "--verify").succeeded().out().strip();
    assertThat(replayed).startsWith("Verified ");
    assertAnotherClientReadsTheSameChains();
    noWriteDidHarm();

    System.out.printf(
        """
        Seed %d: %d faults in %d s
        %s
        %d spec changes, %d drifts
        %d writes checked, of them %d deletes, and %d with a record that is only uncertain
        Converged %.1f s after the last fault and change
        %s
        """,
        SEED,
        FAULTS,
        Duration.between(start, calm).toSeconds(),
        faults.entrySet().stream()
            .map(kind -> "%5d %s".formatted(kind.getValue(), kind.getKey()))
            .collect(joining("\n")),
        churn.blueprint.changes(),
        churn.drifts.get(),
        tally.changes(),
        tally.deletes(),
        tally.inDoubt(),
        Duration.between(calm, converged).toMillis() / 1000.0,
        replayed);
  }

  @Test
  @Order(2)
  void aMemberThatHangsDoesNotDelayHealingOnItsPartition() throws Exception {
    Site east = bed.member("east");
    Site north = bed.member("north");
    ProcessHandle server = north.apiServer();
    int recordsBefore = bed.audit(north).size();

    // A member that is known to hang gets no commands, so this one has to be sent before.
    signalAppliers(Signal.STOP);
    try {
      int partition = partitionOfCommandAfter(north, () -> churn.edit(north, STEADY_MAP));
      Signal.STOP.send(server);
      lostAnswers++;
      assertThat(partitionOfCommandAfter(east, () -> churn.edit(east, STEADY_MAP)))
          .isEqualTo(partition);
      int recordsOfEast = bed.audit(east).size();
      signalAppliers(Signal.CONT);

      awaitHealed(east);
      Testbed.patiently().until(() -> bed.audit(east).size() > recordsOfEast);
      assertThat(bed.audit(north))
          .as("the earlier command has no outcome yet")
          .hasSize(recordsBefore);

      Testbed.patiently().until(() -> states("cluster=north").equals(Set.of("Unreachable")));
      churn.edit(east, STEADY_MAP);
      awaitHealed(east);
    } finally {
      signalAppliers(Signal.CONT);
      Signal.CONT.send(server);
    }
    awaitConvergence();
    awaitEachWriteOnRecord();
  }

  @Test
  @Order(3)
  void aMemberThatIsReplacedByAnEmptyClusterIsFilledAgain() throws Exception {
    Site north = bed.member("north");
    String uid =
        north.api.get(Blueprint.path(STEADY_MAP)).orElseThrow().at("/metadata/uid").asString();

    north.cluster().stop();
    lostAnswers++;
    Testbed.patiently()
        .untilAsserted(
            () ->
                assertThat(bed.ask("status?cluster=north").toString())
                    .contains("Unreachable", "refused"));
    north.replaceWithAnEmptyCluster();

    awaitConvergence();
    assertThat(
            north.api.get(Blueprint.path(STEADY_MAP)).orElseThrow().at("/metadata/uid").asString())
        .isNotEqualTo(uid);
    // Its resourceVersions are lower than those that Fleetstream knew.
    churn.edit(north, STEADY_MAP);
    awaitHealed(north);
    awaitEachWriteOnRecord();
  }

  @Test
  @Order(4)
  void whileKafkaIsDownMoreChangesThanFitInMemoryEndNoService() throws Exception {
    churn.start();
    bed.awaitWriteOf(churn.rewriteAny());
    bed.broker.kill();
    lostAnswers++;
    Instant end = Instant.now().plus(OUTAGE);
    try {
      overwriteWithMoreThanAHeap(bed.member("east"));
      Testbed.pause(
          Duration.between(
              Instant.now(), Collections.max(List.of(end, Instant.now().plusSeconds(1)))));
    } finally {
      bed.broker.start();
    }
    churn.stop();

    awaitConvergence();
    awaitEachWriteOnRecord();
  }

  @Test
  @Order(5)
  void afterAllOfKafkasDataIsLostTheFleetIsRebuiltWithNoChange() throws Exception {
    Map<String, Map<String, Map<String, String>>> before = new HashMap<>();
    for (Site member : bed.members) {
      before.put(member.name, member.contents());
    }
    Instant start = Instant.now();
    bed.broker.kill();
    bed.broker.loseData();
    churn.drop(Churn.STEADY, 1);

    bed.broker.start();
    for (Instance instance : bed.instances()) {
      Testbed.patiently()
          .alias(instance + " ends")
          .until(() -> !instance.daemon().process.isAlive());
      assertThat(instance.daemon().process.exitValue()).isEqualTo(1);
      assertThat(instance.daemon().output())
          .as("the log of %s", instance)
          .contains("rebuilds from the hub");
    }
    bed.startOneOfEachAgain();

    Testbed.patiently()
        .ignoreExceptionsInstanceOf(IOException.class)
        .untilAsserted(this::assertAllHealthy);
    for (Site member : bed.members) {
      assertThat(member.contents()).isEqualTo(before.get(member.name));
    }

    // The inventory is whole again, so what is dropped from now on goes.
    churn.drop(Churn.STEADY, 2);
    bed.members.forEach(member -> churn.edit(member, STEADY_MAP));
    Testbed.patiently()
        .untilAsserted(
            () -> {
              assertThat(bed.ask("status").path("clusters"))
                  .map(cluster -> cluster.at("/unwanted/examples").toString())
                  .isEqualTo(
                      Collections.nCopies(bed.members.size(), "[\"ConfigMap work/steady-1\"]"));
              for (Site member : bed.members) {
                assertThat(member.contents())
                    .containsKey("configmaps/steady-1")
                    .doesNotContainKey("configmaps/steady-2");
                assertThat(member.log.writes())
                    .filteredOn(write -> write.changed() && write.time().isAfter(start))
                    .map(ServerLog.Write::object)
                    .containsExactlyInAnyOrder(STEADY_MAP, "configmaps/steady-2");
              }
            });
  }

  /** Every member equals its desired state, nothing is left over, and Fleetstream says so too. */
  private void awaitConvergence() {
    Testbed.patiently()
        .atMost(Testbed.AFTER_A_LOSS)
        .pollInterval(Duration.ofMillis(400))
        .failFast(bed::assertAllAlive)
        .ignoreExceptionsInstanceOf(IOException.class)
        .untilAsserted(
            () -> {
              approveWhatAddedUp();
              for (Site member : bed.members) {
                Map<String, Map<String, String>> wanted = churn.blueprint.wantedOn(member.name);
                assertThat(member.contents().entrySet())
                    .as("the objects of %s", member.name)
                    .containsExactlyInAnyOrderElementsOf(wanted.entrySet());
              }
              assertThat(churn.pluginsOnHub())
                  .containsExactlyInAnyOrderElementsOf(churn.blueprint.plugins());
              assertAllHealthy();
            });
  }

  /** Small changes that an outage has joined into one can exceed a limit. A user would approve. */
  private void approveWhatAddedUp() throws IOException, InterruptedException {
    bed.ask("status")
        .path("installations")
        .valueStream()
        .filter(
            each ->
                each.path("message")
                    .asString("")
                    .matches(".*(spec.maxPrune allows|off all of its clusters).*"))
        .map(each -> each.path("plugin").asString())
        .distinct()
        .forEach(plugin -> bed.run("approve", plugin, "--removals"));
  }

  private void assertAllHealthy() throws IOException, InterruptedException {
    JsonNode status = bed.ask("status?current=true");
    assertThat(status.path("installations"))
        .map(
            each ->
                each.path("plugin").asString()
                    + " "
                    + each.path("cluster").asString()
                    + " "
                    + each.path("state").asString())
        .as("%s", status)
        .containsExactlyInAnyOrderElementsOf(
            churn.blueprint.plugins().stream()
                .flatMap(
                    plugin ->
                        churn.blueprint.plugin(plugin).clusters().stream()
                            .map(cluster -> plugin + " " + cluster + " Healthy"))
                .toList());
    assertThat(status.path("current").asBoolean()).as("%s", status).isTrue();
  }

  private Set<String> states(String scope) throws IOException, InterruptedException {
    return new HashSet<>(
        bed.ask("status?" + scope)
            .path("installations")
            .valueStream()
            .map(each -> each.path("state").asString())
            .toList());
  }

  private void awaitHealed(Site member) {
    Testbed.patiently()
        .alias(member.name + " is healed")
        .until(
            () ->
                member
                    .api
                    .get(Blueprint.path(STEADY_MAP))
                    .orElseThrow()
                    .at("/data/site")
                    .asString()
                    .equals(member.name));
  }

  private Oracle.Tally awaitEachWriteOnRecord() {
    List<Oracle.Tally> tallies = new ArrayList<>();
    for (Site member : bed.members) {
      eventually()
          .atMost(Duration.ofSeconds(30))
          .ignoreExceptionsInstanceOf(IOException.class)
          .untilAsserted(
              () ->
                  tallies.add(oracle(member).assertEachWriteIsIn(bed.audit(member), lostAnswers)));
    }
    return tallies.stream().reduce(Oracle.Tally::plus).orElseThrow();
  }

  /**
   * The example consumer reads the topic itself, so this holds the console's index to account too.
   */
  private void assertAnotherClientReadsTheSameChains() throws IOException, InterruptedException {
    List<JsonNode> lines =
        ExampleConsumer.read(
            bed.broker.address(), bed.console().url() + "/registry", "fleetstream.audit");
    for (Site member : bed.members) {
      List<String> hashes = new ArrayList<>(List.of(""));
      for (JsonNode line : lines) {
        JsonNode record = line.path("record");
        if (record.path("cluster").asString().equals(member.name)) {
          assertThat(line.at("/headers/ce_id")).isEqualTo(record.path("id"));
          assertThat(line.at("/headers/ce_source").asString()).endsWith("/" + member.name);
          assertThat(record.path("prevHash").asString()).isEqualTo(hashes.get(hashes.size() - 1));
          hashes.add(record.path("hash").asString());
        }
      }
      assertThat(bed.audit(member))
          .map(record -> record.path("hash").asString())
          .isEqualTo(hashes.subList(1, hashes.size()));
    }
  }

  private int partitionOfCommandAfter(Site member, Runnable cause) {
    try (Consumer<String, byte[]> consumer = bed.kafka.consumer(Map.of())) {
      List<TopicPartition> all =
          consumer.partitionsFor("fleetstream.commands").stream()
              .map(each -> new TopicPartition(each.topic(), each.partition()))
              .toList();
      consumer.assign(all);
      consumer.endOffsets(all).forEach(consumer::seek);
      cause.run();
      Map<String, Integer> partitions = new HashMap<>();
      Testbed.patiently()
          .alias("a command for " + member.name)
          .until(
              () -> {
                consumer
                    .poll(Duration.ofMillis(100))
                    .forEach(command -> partitions.put(command.key(), command.partition()));
                return partitions.containsKey(member.name);
              });
      return partitions.get(member.name);
    }
  }

  private void signalAppliers(Signal signal) {
    bed.instances("applier").forEach(applier -> signal.send(applier.daemon().process.toHandle()));
  }

  /**
   * The services end on running out of memory, so one that kept all these versions would not be
   * there afterwards.
   */
  private void overwriteWithMoreThanAHeap(Site member) throws IOException, InterruptedException {
    ObjectNode map = (ObjectNode) member.api.get(Blueprint.path(STEADY_MAP)).orElseThrow();
    map.withObject("/metadata").remove(List.of("resourceVersion", "managedFields"));
    Random random = new Random(SEED);
    byte[] noise = new byte[700_000];
    for (long sent = 0; sent < (long) Testbed.HEAP_MEGABYTES << 20; sent += noise.length / 3 * 4L) {
      random.nextBytes(noise);
      map.withObject("/data").put("site", Base64.getEncoder().encodeToString(noise));
      assertThat(member.api.send("PUT", Blueprint.path(STEADY_MAP), KubeApi.JSON, map.toString()))
          .isPresent();
    }
  }

  private Oracle oracle(Site member) {
    return new Oracle(churn.blueprint, member.name, member.log.writes());
  }
}
