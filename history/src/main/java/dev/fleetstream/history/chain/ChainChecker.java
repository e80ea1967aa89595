package dev.fleetstream.history.chain;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.history.chain.Breach.Kind;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Checks one cluster's records in the order of their partition. */
final class ChainChecker {
  private final String cluster;
  private final int partition;
  private final long logStart;
  private final Consumer<Breach> report;
  private final @Nullable ChainHead kept;

  private @Nullable ChainHead head;

  /**
   * After a break, the next record may follow either the record before it or the one after it.
   * Accepting both reports the break only once.
   */
  private @Nullable ChainHead otherHead;

  private long first;
  private long records;
  private boolean keptIsSeen;
  private boolean keptIsContradicted;

  /**
   * @param logStart the partition's first offset, which is 0 until retention removes something
   */
  ChainChecker(
      String cluster,
      int partition,
      long logStart,
      @Nullable ChainHead kept,
      Consumer<Breach> report) {
    this.cluster = cluster;
    this.partition = partition;
    this.logStart = logStart;
    this.kept = kept;
    this.report = report;
  }

  /**
   * @param hashMatches whether the record's content gives its hash
   */
  void add(AuditRecord record, long offset, boolean hashMatches) {
    long number = record.getSequence();
    ChainHead next = new ChainHead(cluster, number, offset, record.getHash());
    ChainHead last = head;
    compareWithKept(number, record.getHash());
    compareWithKept(number - 1, record.getPrevHash());
    if (records++ == 0) {
      first = number;
    }
    boolean linked = follows(record, last) || follows(record, otherHead);
    if (!hashMatches) {
      breach(Kind.Changed, offset, "record " + number + " does not match its hash");
    } else if (last == null) {
      begin(record, offset);
    } else if (!linked) {
      broken(last, number, offset);
    }
    if (linked || last == null || number > last.sequence()) {
      otherHead = linked && hashMatches ? null : last;
      head = next;
    } else {
      otherHead = next;
    }
  }

  /** Checks the saved head once all is read. Returns it if retention has removed its record. */
  Optional<ChainHead> finish() {
    if (kept == null || keptIsSeen) {
      return Optional.empty();
    }
    if (keptIsContradicted) {
      breach(
          Kind.Changed,
          kept.offset(),
          "record %d is not the kept head, so the chain up to it was rewritten"
              .formatted(kept.sequence()));
    } else if (kept.offset() < logStart && (head == null || first > kept.sequence())) {
      return Optional.of(kept);
    } else {
      breach(
          Kind.Removed, kept.offset(), "record " + kept.sequence() + ", the kept head, is missing");
    }
    return Optional.empty();
  }

  Optional<VerificationResult.Span> span() {
    return Optional.ofNullable(head).map(last -> new VerificationResult.Span(first, records, last));
  }

  private void begin(AuditRecord record, long offset) {
    if (record.getSequence() > 1 && logStart == 0) {
      missing(1, record.getSequence(), offset);
    }
  }

  private void broken(ChainHead last, long number, long offset) {
    if (number <= last.sequence()) {
      breach(
          Kind.Inserted,
          offset,
          "record %d comes after record %d".formatted(number, last.sequence()));
    } else if (number == last.sequence() + 1) {
      breach(
          Kind.Changed,
          offset,
          "record %d was chained to another record %d than the one at offset %d"
              .formatted(number, last.sequence(), last.offset()));
    } else {
      missing(last.sequence() + 1, number, offset);
    }
  }

  private void missing(long from, long next, long offset) {
    breach(
        Kind.Removed,
        offset,
        next == from + 1
            ? "record " + from + " is missing"
            : "records %d to %d are missing".formatted(from, next - 1));
  }

  private void compareWithKept(long number, String hash) {
    if (kept != null && kept.sequence() == number) {
      keptIsSeen |= kept.hash().equals(hash);
      keptIsContradicted |= !kept.hash().equals(hash);
    }
  }

  private static boolean follows(AuditRecord record, @Nullable ChainHead before) {
    return before != null
        && record.getSequence() == before.sequence() + 1
        && record.getPrevHash().equals(before.hash());
  }

  private void breach(Kind kind, long offset, String message) {
    report.accept(new Breach(kind, cluster, partition, offset, message));
  }
}
