package dev.fleetstream.reconciler.topology;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.apache.kafka.streams.errors.StreamsException;
import org.junit.jupiter.api.Test;

class PassingFaultsTest {
  @Test
  void aBrokersUnexpectedErrorPassesAndARefusalDoesNot() {
    KafkaException unexpected =
        new KafkaException(
            "Unhandled error in EndTxnResponse: The server experienced an unexpected error when processing the request.");

    assertThat(PassingFaults.include(new StreamsException("commit", unexpected))).isTrue();
    assertThat(
            PassingFaults.include(
                new StreamsException("commit", new TransactionalIdAuthorizationException("no"))))
        .isFalse();
  }
}
