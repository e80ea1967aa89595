package dev.fleetstream.reconciler.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.apache.kafka.streams.errors.StreamsException;
import org.junit.jupiter.api.Test;

class TransientFaultsTest {
  @Test
  void aBrokersUnexpectedErrorPassesAndARefusalDoesNot() {
    KafkaException unexpected =
        new KafkaException(
            "Unhandled error in EndTxnResponse: The server experienced an unexpected error when processing the request.");

    assertThat(TransientFaults.includes(new StreamsException("commit", unexpected))).isTrue();
    assertThat(
            TransientFaults.includes(
                new StreamsException("commit", new TransactionalIdAuthorizationException("no"))))
        .isFalse();
  }
}
