package dev.fleetstream.reconciler.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Position;
import dev.fleetstream.decide.core.Input;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.schemas.Results;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * Times the writes of one partition, from the record that caused each to its outcome, both by the
 * broker's clock. A cause is a position with no time, so the times are kept here, in memory: a
 * write whose cause came before this process took the partition is not timed.
 */
public final class ApplyLatency {
  /** "OFFSET-MILLIS": an assignment's cause on the hub topic, and when placement acted on it. */
  private static final String HEADER = "fleetstream-cause";

  private static final Pattern STAMP = Pattern.compile("(\\d{1,18})-(\\d{1,18})");
  private static final int REMEMBERED = 10_000;
  private static final Duration[] BUCKETS =
      LongStream.of(
              50, 100, 250, 500, 1_000, 2_500, 5_000, 10_000, 30_000, 60_000, 300_000, 900_000)
          .mapToObj(Duration::ofMillis)
          .toArray(Duration[]::new);

  /** Each wave of a rollout has the same cause, and starts at another time. */
  private record Assigned(String cluster, long cause) {}

  private final Timer ofHub;
  private final Timer ofMember;
  private final OffsetTimes events = new OffsetTimes();
  private final Map<Assigned, Long> assignments = new LinkedHashMap<>(16, 0.75f, true);

  ApplyLatency(MeterRegistry meters) {
    ofHub = timer(meters, "hub");
    ofMember = timer(meters, "member");
  }

  /** Placement may run in another process, so what it knows of the time travels in a header. */
  public static void stamp(Output output, long time, Headers headers) {
    Position cause = output.value() instanceof ClusterEvent event ? causeOf(event) : null;
    if (cause != null) {
      headers.add(HEADER, (cause.getOffset() + "-" + time).getBytes(UTF_8));
    }
  }

  void received(Input input, Headers headers) {
    events.add(input.position().getOffset(), input.timestamp());
    Header header = headers.lastHeader(HEADER);
    if (header == null || header.value() == null) {
      return;
    }
    Matcher stamp = STAMP.matcher(new String(header.value(), UTF_8));
    if (stamp.matches()) {
      assignments.put(
          new Assigned(input.key(), Long.parseLong(stamp.group(1))), Long.valueOf(stamp.group(2)));
      if (assignments.size() > REMEMBERED) {
        assignments.remove(assignments.keySet().iterator().next());
      }
    }
  }

  void audited(Input input, AuditRecord audit) {
    if (audit.getOutcome() == null || !Results.isWrite(audit.getOutcome())) {
      return;
    }
    Position cause = audit.getCause();
    boolean member = cause.getTopic().equals(input.position().getTopic());
    Optional<Long> start =
        member
            ? events.at(cause.getOffset())
            : Optional.ofNullable(
                assignments.get(new Assigned(audit.getCluster(), cause.getOffset())));
    // The hub topic may be on another broker, whose clock is ahead.
    start.ifPresent(
        time ->
            (member ? ofMember : ofHub)
                .record(Duration.ofMillis(Math.max(0, input.timestamp() - time))));
  }

  private static @Nullable Position causeOf(ClusterEvent event) {
    if (event.getAssignment() != null) {
      return event.getAssignment().getCause();
    }
    return event.getWithdrawal() == null ? null : event.getWithdrawal().getCause();
  }

  private static Timer timer(MeterRegistry meters, String cause) {
    return Timer.builder("fleetstream.event.to.applied")
        .description("Time from the event that made a write necessary to that write's outcome")
        .tag("cause", cause)
        .serviceLevelObjectives(BUCKETS)
        .register(meters);
  }
}
