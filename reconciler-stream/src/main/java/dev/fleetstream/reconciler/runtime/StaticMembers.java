package dev.fleetstream.reconciler.runtime;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.MemberToRemove;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The stream threads of one process, as its group knows them. After a fault Kafka Streams leaves
 * them in the group, and a process that is restarted would hold their partitions again.
 */
public record StaticMembers(Admin admin, String group, String instance) {
  private static final Logger LOG = LoggerFactory.getLogger(StaticMembers.class);
  private static final int TIMEOUT_SECONDS = 3;

  public void remove() {
    Pattern ours = Pattern.compile(Pattern.quote(instance) + "-\\d+");
    try {
      List<MemberToRemove> members =
          requireNonNull(admin.describeConsumerGroups(List.of(group)).describedGroups().get(group))
              .get(TIMEOUT_SECONDS, TimeUnit.SECONDS)
              .members()
              .stream()
              .flatMap(member -> member.groupInstanceId().stream())
              .filter(ours.asMatchPredicate())
              .map(MemberToRemove::new)
              .toList();
      if (!members.isEmpty()) {
        admin
            .removeMembersFromConsumerGroup(
                group, new RemoveMembersFromConsumerGroupOptions(members))
            .all()
            .get(TIMEOUT_SECONDS, TimeUnit.SECONDS);
      }
    } catch (ExecutionException | TimeoutException e) {
      LOG.warn(
          "cannot leave the group {}, which will wait for the session's end: {}",
          group,
          e.toString());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
