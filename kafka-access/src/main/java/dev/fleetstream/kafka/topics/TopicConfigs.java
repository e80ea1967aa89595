package dev.fleetstream.kafka.topics;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.kafka.client.AdminRequests;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;

/** The settings of one topic. Managed services leave out some of those that they manage. */
public record TopicConfigs(String topic, Config config) {
  /** By the topic's name. */
  public static Map<String, TopicConfigs> describe(Admin admin, Collection<String> topics)
      throws ExecutionException, InterruptedException, TimeoutException {
    List<ConfigResource> resources = topics.stream().map(TopicConfigs::resource).toList();
    Map<String, TopicConfigs> found = new TreeMap<>();
    AdminRequests.retrying(() -> admin.describeConfigs(resources).all())
        .forEach(
            (topic, config) -> found.put(topic.name(), new TopicConfigs(topic.name(), config)));
    return found;
  }

  public Optional<String> value(String name) {
    return Optional.ofNullable(config.get(name)).map(ConfigEntry::value);
  }

  public OptionalLong number(String name) {
    return value(name).stream().mapToLong(Long::parseLong).findFirst();
  }

  /** As opposed to a default of the broker. */
  public boolean isSetOnTopic(String name) {
    ConfigEntry entry = config.get(name);
    return entry != null && entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG;
  }

  void set(Admin admin, String name, String value)
      throws ExecutionException, InterruptedException, TimeoutException {
    Collection<AlterConfigOp> change =
        List.of(new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET));
    AdminRequests.retrying(
        () -> admin.incrementalAlterConfigs(Map.of(resource(topic), change)).all());
  }

  /** Returns Kafka's reason if it refuses, whether for a policy, a right or an unknown request. */
  Optional<String> trySet(Admin admin, String name, String value)
      throws InterruptedException, TimeoutException {
    try {
      set(admin, name, value);
      return Optional.empty();
    } catch (ExecutionException e) {
      return Optional.of(String.valueOf(requireNonNull(e.getCause()).getMessage()));
    }
  }

  private static ConfigResource resource(String topic) {
    return new ConfigResource(ConfigResource.Type.TOPIC, topic);
  }
}
