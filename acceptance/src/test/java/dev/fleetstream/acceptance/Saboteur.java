package dev.fleetstream.acceptance;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;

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
      case RESTART_BROKER -> new Blow(fault, "kafka", () -> restartBroker(down));
      case STOP_MEMBER -> new Blow(fault, member.name, () -> stop(member, down));
      case STOP_HUB -> new Blow(fault, "hub", () -> stop(bed.hub(), down));
      case COMPACT_ETCD -> new Blow(fault, "etcd of " + any.name, any::compact);
      case WIPE_FOLDER -> at(fault, services.get(0), pick, this::wipe);
      case ADD_INSTANCE ->
          at(fault, Collections.min(services, byInstances), pick, peer -> bed.add(peer.service));
      case REMOVE_INSTANCE -> at(fault, Collections.max(services, byInstances), pick, this::remove);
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

  private void restartBroker(Duration down) throws IOException {
    bed.broker.kill();
    Testbed.pause(down);
    bed.broker.start();
  }

  private static void stop(Site site, Duration down) {
    site.cluster().stop();
    Testbed.pause(down);
    site.cluster().start();
  }
}
