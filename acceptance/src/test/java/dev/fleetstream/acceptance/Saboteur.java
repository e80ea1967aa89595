package dev.fleetstream.acceptance;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/** Turns a kind of fault into a blow at one server or service. */
final class Saboteur {
  /**
   * @param target two blows at the same one do not overlap
   * @param task does the harm, and returns once the target is back
   */
  record Blow(Fault fault, String target, Testbed.Task task) {}

  private final Testbed bed;
  private final Churn churn;

  Saboteur(Testbed bed, Churn churn) {
    this.bed = bed;
    this.churn = churn;
  }

  Blow aim(Fault fault, Random random) {
    List<String> services = new ArrayList<>(Testbed.SERVICES);
    Collections.shuffle(services, random);
    Comparator<String> byInstances = Comparator.comparing(service -> bed.instances(service).size());
    int pick = random.nextInt(1_000);
    Duration down = Duration.ofMillis(random.nextInt(3_000));
    Site member = bed.members.get(1 + pick % 2);
    Site any = bed.members.get(pick % 3);
    return switch (fault) {
      case KILL_EVENT_SOURCE -> at(fault, "event-source", pick, this::kill);
      case KILL_RECONCILER -> at(fault, "reconciler", pick, this::kill);
      case KILL_APPLIER -> at(fault, "applier", pick, this::kill);
      case KILL_CONSOLE -> at(fault, "console", pick, this::kill);
      case FREEZE_EVENT_SOURCE -> at(fault, "event-source", pick, this::freeze);
      case FREEZE_RECONCILER -> at(fault, "reconciler", pick, this::freeze);
      case FREEZE_APPLIER -> at(fault, "applier", pick, this::freeze);
      case RESTART_BROKER -> new Blow(fault, "kafka", () -> restartBroker(pick, down));
      case ROLL_BROKERS -> new Blow(fault, "kafka", () -> ((BrokerCluster) bed.broker).roll());
      case LOSE_BROKER -> new Blow(fault, "kafka", () -> ((BrokerCluster) bed.broker).lose(pick));
      case STOP_MEMBER -> new Blow(fault, member.name, () -> stop(member, down));
      case STOP_HUB -> new Blow(fault, "hub", () -> stop(bed.hub(), down));
      case COMPACT_ETCD -> new Blow(fault, "etcd of " + any.name, any::compact);
      case WIPE_FOLDER -> at(fault, services.get(0), pick, this::wipe);
      case ADD_INSTANCE ->
          at(fault, Collections.min(services, byInstances), pick, peer -> bed.add(peer.service));
      case REMOVE_INSTANCE -> at(fault, Collections.max(services, byInstances), pick, this::remove);
      case LOSE_OFFSETS ->
          at(fault, pick % 2 == 0 ? "applier" : "reconciler", pick, this::loseOffsets);
      case LOSE_COMMANDS -> at(fault, "applier", pick, this::loseCommands);
      case OLD_FOLDER ->
          at(fault, pick % 2 == 0 ? "reconciler" : services.get(0), pick, this::restoreFolder);
      case DROP_CONNECTIONS -> new Blow(fault, "east", bed.proxy::dropConnections);
    };
  }

  private interface Harm {
    void befall(Instance victim) throws Exception;
  }

  private Blow at(Fault fault, String service, int pick, Harm harm) {
    List<Instance> instances = bed.instances(service);
    return new Blow(fault, service, () -> harm.befall(instances.get(pick % instances.size())));
  }

  private void kill(Instance victim) throws IOException {
    victim.daemon().kill();
    churn.editWhatWasJustWritten();
    victim.start();
  }

  private void wipe(Instance victim) throws IOException {
    victim.daemon().kill();
    victim.wipe();
    victim.start();
  }

  private void remove(Instance victim) throws IOException {
    bed.remove(victim);
    if (bed.instances(victim.service).isEmpty()) {
      bed.add(victim.service);
    }
  }

  private void restoreFolder(Instance victim) throws IOException {
    victim.daemon().kill();
    victim.swapFolderWithBackup();
    victim.start();
  }

  private void loseOffsets(Instance victim) throws IOException {
    withEmptyGroup(
        victim.service, (admin, group) -> admin.deleteConsumerGroups(List.of(group)).all().get());
  }

  /** The appliers' offsets move past them, which leaves the log whole for the replay. */
  private void loseCommands(Instance victim) throws IOException {
    withEmptyGroup(
        victim.service,
        (admin, group) -> {
          Map<TopicPartition, OffsetSpec> partitions = new HashMap<>();
          admin
              .listConsumerGroupOffsets(group)
              .partitionsToOffsetAndMetadata()
              .get()
              .keySet()
              .forEach(partition -> partitions.put(partition, OffsetSpec.latest()));
          Map<TopicPartition, OffsetAndMetadata> ends = new HashMap<>();
          admin
              .listOffsets(partitions)
              .all()
              .get()
              .forEach(
                  (partition, end) -> ends.put(partition, new OffsetAndMetadata(end.offset())));
          admin.alterConsumerGroupOffsets(group, ends).all().get();
        });
  }

  private interface GroupChange {
    void make(Admin admin, String group) throws ExecutionException, InterruptedException;
  }

  /** Kafka refuses the change until the killed instances' sessions have ended. */
  private void withEmptyGroup(String service, GroupChange change) throws IOException {
    bed.instances(service).forEach(instance -> instance.daemon().kill());
    try (Admin admin = bed.kafka.admin()) {
      Testbed.patiently()
          .ignoreExceptionsInstanceOf(ExecutionException.class)
          .until(
              () -> {
                try {
                  change.make(admin, bed.kafka.group(service));
                } catch (ExecutionException e) {
                  // An earlier try has deleted it, and its answer was lost.
                  if (!(e.getCause() instanceof GroupIdNotFoundException)) {
                    throw e;
                  }
                }
                return true;
              });
    }
    for (Instance instance : bed.instances(service)) {
      instance.start();
    }
  }

  /** It wakes up only when Kafka has given its work to another, and the fleet has moved on. */
  private void freeze(Instance victim) throws IOException {
    ProcessHandle process = victim.daemon().process.toHandle();
    Signal.STOP.send(process);
    try {
      if (bed.instances(victim.service).size() == 1) {
        bed.add(victim.service);
      }
      awaitInGroup(victim, false);
      churn.editWhatWasJustWritten();
      bed.awaitWriteOf(churn.rewriteAny());
    } finally {
      Signal.CONT.send(process);
    }
    awaitInGroup(victim, true);
  }

  private void awaitInGroup(Instance instance, boolean wanted) throws IOException {
    String group = bed.kafka.group(instance.service);
    String id = instance.id();
    try (Admin admin = bed.kafka.admin()) {
      Testbed.patiently()
          .alias(instance + (wanted ? " is back in " : " is dropped from ") + group)
          .failFast(instance + " has ended", () -> !instance.daemon().process.isAlive())
          .ignoreExceptionsInstanceOf(ExecutionException.class)
          .until(
              () ->
                  wanted
                      == admin
                          .describeConsumerGroups(List.of(group))
                          .all()
                          .get()
                          .get(group)
                          .members()
                          .stream()
                          // Kafka Streams adds the number of its thread.
                          .anyMatch(member -> member.groupInstanceId().orElse("").startsWith(id)));
    }
  }

  private void restartBroker(int pick, Duration down) throws IOException {
    bed.broker.kill(pick);
    Testbed.pause(down);
    bed.broker.start();
  }

  private static void stop(Site site, Duration down) {
    site.cluster().stop();
    Testbed.pause(down);
    site.cluster().start();
  }
}
