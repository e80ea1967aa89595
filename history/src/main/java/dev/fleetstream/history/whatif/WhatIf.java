package dev.fleetstream.history.whatif;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.Moment;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.Span;
import dev.fleetstream.decide.core.Input;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.history.replay.Archive;
import dev.fleetstream.history.replay.Excerpt;
import dev.fleetstream.history.replay.Lane;
import dev.fleetstream.history.replay.World;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/**
 * Decides each record in two worlds: the recorded one, and one with the proposal. While both send
 * alike commands for an object, its recorded outcomes and changes serve both. From the first
 * command that only one of them sends, the model answers for that object, and others' changes are
 * carried over.
 */
public final class WhatIf {
  private static final long RING_EVERY_MILLIS = 100;

  private final Proposal proposal;
  private final World recorded;
  private final Map<Lane, Position> reached = new HashMap<>();
  private final Map<Lane, Long> checkpointed = new HashMap<>();
  private final Relays relays = new Relays();

  private final Forks forks;
  private final OpenCommands open;
  private List<HubChange> additions = List.of();
  private @Nullable Rehearsal other;
  private long now;
  private long rung;

  private WhatIf(Archive archive, Proposal proposal) {
    this.proposal = proposal;
    this.recorded = archive.restore();
    this.forks = new Forks(recorded);
    this.open = new OpenCommands(forks);
    for (Span span : archive.header().getSpans()) {
      reached.put(Lane.of(span.getFirst()), span.getFirst());
      checkpointed.put(Lane.of(span.getFirst()), span.getCheckpointed());
      now = Math.max(now, span.getCheckpointed());
    }
  }

  /** The proposal arrives after the last record. */
  public static Findings plan(Archive archive, Proposal proposal, Instant time) {
    WhatIf whatIf = new WhatIf(archive, proposal);
    for (Moment moment = archive.next(); moment != null; moment = archive.next()) {
      whatIf.accept(moment);
    }
    whatIf.now = Math.max(whatIf.now, time.toEpochMilli());
    return whatIf.conclude(
        whatIf.begin(Set.of(), true),
        plugin -> proposal.resources().containsKey(Proposal.key(FleetKind.PLUGIN.kind(), plugin)));
  }

  /**
   * The proposal takes the place of the resources of the same names, from the excerpt's start on.
   *
   * @param archives opens the same archive each time
   */
  public static Findings replay(Supplier<Archive> archives, Proposal proposal, Excerpt excerpt) {
    Set<String> coming = new HashSet<>();
    try (Archive archive = archives.get()) {
      for (Moment moment = archive.next(); moment != null; moment = archive.next()) {
        if (moment.getHub() != null && moment.getHub().getChange() != null) {
          coming.add(Proposal.key(moment.getHub().getChange()));
        }
      }
    }
    try (Archive archive = archives.get()) {
      WhatIf whatIf = new WhatIf(archive, proposal);
      long start =
          Math.max(whatIf.now, excerpt.since() == null ? 0 : excerpt.since().toEpochMilli());
      for (Moment moment = archive.next();
          moment != null && !excerpt.endsBefore(moment.getTime());
          moment = archive.next()) {
        if (whatIf.other == null && moment.getTime().toEpochMilli() >= start) {
          whatIf.now = start == 0 ? moment.getTime().toEpochMilli() : start;
          whatIf.begin(coming, false);
        }
        whatIf.accept(moment);
      }
      return whatIf.conclude(
          whatIf.other == null ? whatIf.begin(coming, false) : whatIf.other, plugin -> false);
    }
  }

  private Rehearsal begin(Set<String> coming, boolean gatesOpen) {
    World world = recorded.copy(gatesOpen);
    Rehearsal rehearsal =
        new Rehearsal(
            world,
            reached,
            proposal.reader(),
            (command, time) -> forks.onlyOther(command, time, world));
    other = rehearsal;
    List<HubChange> present = recorded.fleet().resources();
    Set<String> known = new HashSet<>(coming);
    present.forEach(resource -> known.add(Proposal.key(resource)));
    additions = proposal.additions(known, Instant.ofEpochMilli(now));
    // Placement takes them all in before anything follows, as it would one kubectl apply.
    List<Output> outputs = new ArrayList<>();
    for (HubChange resource : Stream.concat(present.stream(), additions.stream()).toList()) {
      for (HubEvent event : proposal.swap(resource, recorded.fleet())) {
        if (!resource.equals(event.getChange())) {
          outputs.addAll(
              rehearsal.world.decide(
                  new Input(Topic.HUB_KEY, requireNonNull(reached.get(Lane.HUB)), now), event));
        }
      }
    }
    rehearsal.play(pair(Lane.HUB, List.of(), outputs), now);
    return rehearsal;
  }

  private void accept(Moment moment) {
    Lane lane = Lane.of(moment.getPosition());
    long time = moment.getTime().toEpochMilli();
    Rehearsal rehearsal = other;
    if (rehearsal != null && time >= rung + RING_EVERY_MILLIS) {
      rehearsal.ring(now, time, recorded.alarms().keySet());
      rung = time;
    }
    now = Math.max(now, time);
    reached.put(lane, moment.getPosition());
    List<Output> arrivals = arrivals(lane, moment);
    List<Output> outputs = recorded.decide(moment);
    if (rehearsal == null) {
      pair(lane, outputs, outputs);
      return;
    }
    List<Output> instead = new ArrayList<>();
    for (Output arrival : arrivals) {
      instead.addAll(
          rehearsal.world.decide(
              new Input(arrival.key(), moment.getPosition(), time),
              requireNonNull(arrival.value())));
    }
    rehearsal.play(pair(lane, outputs, instead), now);
  }

  /** What the other world receives in place of a record. */
  private List<Output> arrivals(Lane lane, Moment moment) {
    SpecificRecordBase event = World.eventOf(moment);
    if (event == null) {
      return List.of();
    }
    Output record = new Output(lane.topic(), moment.getKey(), event);
    Outcome outcome =
        event instanceof HubEvent hub ? hub.getOutcome() : ((ClusterEvent) event).getOutcome();
    if (outcome != null) {
      return open.answer(record, outcome);
    }
    Optional<List<Output>> relayed = relays.arrive(lane, record);
    if (relayed.isPresent() || other == null) {
      return relayed.orElse(List.of());
    }
    return event instanceof HubEvent hub
        ? fromHub(record, hub)
        : new MemberNews(recorded, other, forks, open).retell(record, (ClusterEvent) event);
  }

  private List<Output> fromHub(Output record, HubEvent event) {
    List<HubEvent> events = new ArrayList<>();
    if (event.getListed() != null) {
      Listed list = event.getListed().getList();
      additions.stream()
          .filter(addition -> addition.getKind().equals(list.getKind()))
          .forEach(
              addition ->
                  events.addAll(
                      proposal.swap(
                          HubChange.newBuilder(addition).setListId(list.getListId()).build(),
                          recorded.fleet())));
    }
    events.addAll(
        event.getChange() == null
            ? List.of(event)
            : proposal.swap(event.getChange(), recorded.fleet()));
    events.forEach(each -> each.setEpoch(event.getEpoch()));
    return events.stream().map(each -> new Output(Topic.HUB, record.key(), each)).toList();
  }

  /**
   * Matches what the two worlds wrote for one record. Returns what the other has to settle by
   * itself.
   */
  private List<Output> pair(Lane from, List<Output> outputs, List<Output> instead) {
    List<Output> loose = new ArrayList<>();
    Map<Lane, List<Output>> sent = relayed(outputs);
    Map<Lane, List<Output>> sentInstead = relayed(instead);
    Set<Lane> destinations = new LinkedHashSet<>(sent.keySet());
    destinations.addAll(sentInstead.keySet());
    for (Lane to : destinations) {
      // What is older than the lane's checkpoint is in it already.
      if (other != null
          || checkpointed.getOrDefault(to, 0L) == 0
          || now > checkpointed.getOrDefault(to, 0L)) {
        loose.addAll(
            relays.pair(
                from,
                to,
                sent.getOrDefault(to, List.of()),
                sentInstead.getOrDefault(to, List.of())));
      }
    }
    instead.stream()
        .filter(
            output ->
                (output.topic() == Topic.RENDERS || output.topic() == Topic.WATCHES)
                    && !outputs.contains(output))
        .forEach(loose::add);
    loose.addAll(open.pair(outputs, instead, now));
    return loose;
  }

  private Map<Lane, List<Output>> relayed(List<Output> outputs) {
    return outputs.stream()
        .filter(
            output ->
                output.topic() == Topic.HUB
                    || (output.topic() == Topic.EVENTS && isInArchive(output)))
        .collect(Collectors.groupingBy(recorded::laneOf, LinkedHashMap::new, Collectors.toList()));
  }

  private boolean isInArchive(Output output) {
    return recorded.covers(output.key())
        || (reached.containsKey(recorded.laneOf(output))
            && output.value() instanceof ClusterEvent event
            && event.getChunk() != null);
  }

  private Findings conclude(Rehearsal rehearsal, Predicate<String> judged) {
    List<String> caveats = Caveats.unreachable(rehearsal);
    rehearsal.conclude(relays.otherUnderWay(), open.ofOther(), now);
    new Rehearsal(recorded, reached, proposal.reader(), forks::onlyRecorded)
        .conclude(relays.recordedUnderWay(), open.ofRecorded(), now);
    caveats.addAll(Caveats.atTheEnd(rehearsal, proposal, recorded));
    Map<String, String> problems = new TreeMap<>();
    for (HubChange resource : rehearsal.world.fleet().resources()) {
      if (resource.getContentError() != null
          && proposal.resources().containsKey(Proposal.key(resource))) {
        problems.put(resource.getName(), resource.getContentError());
      }
    }
    return new Findings(
        forks.writes.inOrder(),
        forks.writes.omitted(),
        Findings.states(recorded, rehearsal.world, judged),
        problems,
        Findings.routes(recorded, rehearsal.world),
        caveats);
  }
}
