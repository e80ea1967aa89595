package dev.fleetstream.decide.core;

import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.Note;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Obstacle;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.decide.store.StoreFailure;
import dev.fleetstream.decide.store.Table;
import dev.fleetstream.decide.store.Transaction;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.reason.Reason;
import dev.fleetstream.schemas.wire.DataVersion;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The deciding of one record: the time, the state, and what has been concluded so far. */
public final class Step {
  /** Two releases with the same decide a log alike. */
  public static final int LOGIC_VERSION = DataVersion.CURRENT;

  private static final int MAX_NOTES = 1_000;
  private static final int MAX_NOTE_LENGTH = 2_000;

  private final Transaction transaction;
  private final String subject;
  private final Position position;
  private final long now;
  private final Timers timers;
  private final List<Output> outputs = new ArrayList<>();
  private final List<Note> notes = new ArrayList<>();
  private final List<String> commands = new ArrayList<>();
  private final SortedMap<String, Obstacle> obstacles = new TreeMap<>();
  private final Map<String, ObjectNode> parsed = new HashMap<>();
  private final int budget;
  private final Map<String, String> failures;
  private int omittedNotes;
  private int spent;

  Step(
      Transaction transaction,
      String subject,
      Input input,
      int budget,
      Map<String, String> failures) {
    this.budget = budget;
    this.failures = failures;
    this.transaction = transaction;
    this.subject = subject;
    this.position = input.position();
    this.now = new LogClock(table("counter", Count.class)).advance(input.timestamp());
    this.timers = new Timers(this);
  }

  /** The cluster's name, or the hub's key. */
  public String subject() {
    return subject;
  }

  public Position position() {
    return position;
  }

  /** The time by the log, which never goes back. See {@link LogClock}. */
  public long now() {
    return now;
  }

  public Timers timers() {
    return timers;
  }

  public <T extends SpecificRecordBase> Table<T> table(String name, Class<T> type) {
    return new Table<>(transaction, name + "/", type);
  }

  /** A number that belongs to the whole partition and starts at 0. */
  public Count counter(String name) {
    return table("counter", Count.class).getOrCreate(name, () -> new Count(0L));
  }

  /** Parses an object once in a step. Callers share the tree, and must not change it. */
  public ObjectNode parse(String json) {
    return parsed.computeIfAbsent(json, Json::parseObject);
  }

  public void emit(Topic topic, String key, @Nullable SpecificRecordBase value) {
    outputs.add(new Output(topic, key, value));
  }

  /** Starts the header of a command that this step sends. The id is the same in a replay. */
  public CommandHeader.Builder header(long sequence) {
    String cause =
        "%s %s %s %s %s %s"
            .formatted(
                subject,
                position.getTopic(),
                position.getPartition(),
                position.getOffset(),
                now,
                sequence);
    return CommandHeader.newBuilder()
        .setId(Sha256.of(cause).substring(0, 24))
        .setSequence(sequence)
        .setCluster(subject);
  }

  public void send(Command command) {
    commands.add(command.getHeader().getId());
    emit(Topic.COMMANDS, subject, command);
  }

  public void note(Conclusion conclusion) {
    note(conclusion, null, null, null);
  }

  public void note(
      Conclusion conclusion,
      @Nullable String cluster,
      @Nullable String plugin,
      @Nullable ObjectRef object) {
    if (notes.size() < MAX_NOTES) {
      Reason reason = conclusion.reason();
      notes.add(
          new Note(
              reason.finding().name(),
              "",
              cluster,
              plugin,
              object,
              reason.name(),
              cut(conclusion.details(), MAX_NOTE_LENGTH)));
    } else {
      omittedNotes++;
    }
  }

  /** Only a step's last word on an obstacle counts. */
  public void report(Obstacle obstacle) {
    obstacles.put(obstacle.getPlugin() + "/" + obstacle.getKey(), obstacle);
  }

  /**
   * Does the work on one object, plugin or timer. If that throws, the whole step is decided again,
   * and then does {@code instead}, which is given the reason. So the rest of the record takes
   * effect, and nothing of the work does.
   *
   * @param item names the work, for people too
   */
  public void attempt(String item, Runnable work, Consumer<String> instead) {
    String failure = failures.get(item);
    if (failure != null) {
      instead.accept(failure);
      return;
    }
    try {
      work.run();
    } catch (StoreFailure | ItemFailure e) {
      throw e;
    } catch (RuntimeException | StackOverflowError e) {
      throw new ItemFailure(item, e);
    }
  }

  /** Counts work done, in objects or clusters. Timers wait for another step once it is much. */
  public void spend(int work) {
    spent += work;
  }

  public int room() {
    return Math.max(0, budget - spent);
  }

  List<Output> finish() {
    assert parsed.entrySet().stream()
            .allMatch(each -> each.getValue().equals(Json.parse(each.getKey())))
        : "a shared tree was changed";
    // No obstacle is left out, so their details share the room that a record has.
    int length = Math.max(80, (1 << 20) / Math.max(1, obstacles.size()));
    obstacles.replaceAll(
        (key, obstacle) ->
            Obstacle.newBuilder(obstacle).setDetails(cut(obstacle.getDetails(), length)).build());
    emit(
        Topic.DECISIONS,
        subject,
        new Decision(
            position,
            Instant.ofEpochMilli(now),
            LOGIC_VERSION,
            notes,
            omittedNotes,
            commands,
            List.copyOf(obstacles.values())));
    return outputs;
  }

  private static List<String> cut(List<String> details, int length) {
    return details.stream().map(detail -> Phrases.cut(detail, length)).toList();
  }
}
