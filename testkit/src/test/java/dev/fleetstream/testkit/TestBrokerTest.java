package dev.fleetstream.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;

class TestBrokerTest {
  @Test
  void sharedBrokerTakesTopicsOfTheSameNameUnderUniquePrefixes() throws Exception {
    String servers = TestBroker.shared().bootstrapServers();
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", servers))) {
      for (int test = 0; test < 2; test++) {
        NewTopic topic = new NewTopic(TestBroker.uniquePrefix() + ".notes", 1, (short) 1);
        admin.createTopics(List.of(topic)).all().get();
      }
    }

    assertThat(TestBroker.shared().bootstrapServers()).isEqualTo(servers);
  }
}
