package dev.fleetstream.reconciler.runtime;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.ApplicationRecoverableException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.apache.kafka.common.errors.UnknownServerException;
import org.apache.kafka.common.protocol.Errors;

/**
 * The faults that a new stream thread recovers from, since it has a new producer and starts from
 * the last commit.
 */
public final class TransientFaults {
  private static final List<Class<? extends Throwable>> TYPES =
      List.of(
          RetriableException.class,
          // A process that was frozen meets these, as Kafka has aborted its transaction meanwhile.
          InvalidTxnStateException.class,
          TransactionAbortableException.class,
          ApplicationRecoverableException.class,
          // A broker may answer so during a rolling restart.
          UnknownServerException.class);

  private TransientFaults() {}

  public static boolean includes(Throwable fault) {
    return Stream.iterate(fault, Objects::nonNull, Throwable::getCause)
        .anyMatch(
            cause ->
                TYPES.stream().anyMatch(type -> type.isInstance(cause))
                    || quotesAnUnknownServerError(cause));
  }

  /** If a transaction's request gets that error, the producer keeps only its message. */
  private static boolean quotesAnUnknownServerError(Throwable cause) {
    return cause instanceof KafkaException
        && String.valueOf(cause.getMessage()).endsWith(Errors.UNKNOWN_SERVER_ERROR.message());
  }
}
