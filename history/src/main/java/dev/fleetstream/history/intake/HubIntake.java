package dev.fleetstream.history.intake;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.Listed;
import dev.fleetstream.history.index.Aspect;
import dev.fleetstream.history.index.Catalog;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.Difference;
import dev.fleetstream.history.index.Fact;
import dev.fleetstream.history.index.Facts;
import dev.fleetstream.history.index.Filer;
import dev.fleetstream.history.index.KnownObject;
import dev.fleetstream.history.index.Place;
import dev.fleetstream.history.index.Source;
import dev.fleetstream.history.index.Subject;
import dev.fleetstream.history.index.Version;
import dev.fleetstream.history.index.Version.Verb;
import dev.fleetstream.history.index.Weight;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.wire.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import tools.jackson.databind.node.ObjectNode;

/**
 * Indexes the hub topic: the versions of FleetClusters and FleetPlugins, less the status that
 * Fleetstream writes.
 */
public record HubIntake(Database database) implements Consumer<ConsumerRecord<String, byte[]>> {
  /** What Fleetstream itself writes to a plugin. */
  private static final Pattern OWN_FIELDS =
      Pattern.compile(
          "/metadata/(finalizers(/\\d+)?|annotations/"
              + Pattern.quote(WellKnownKeys.LIFECYCLE.replace("/", "~1"))
              + ")");

  @Override
  public void accept(ConsumerRecord<String, byte[]> record) {
    Filer filer = new Filer(database, Place.of(Source.HUB, record), record.timestamp());
    Decoding.with(HubEvent.class, record, event -> take(filer, event));
  }

  private void take(Filer filer, HubEvent event) {
    if (watches().isStale(event.getEpoch())) {
      return;
    }
    if (event.getClaim() != null) {
      watches().claim(filer.place().offset());
    } else if (event.getChunk() != null) {
      new PluginContent(database, event.getChunk().getPlugin()).receive(event.getChunk());
    } else if (event.getRendered() != null) {
      LookupIntake.file(filer, event.getRendered());
    } else if (event.getChange() != null) {
      HubChange change = event.getChange();
      FleetKind.of(change.getKind()).ifPresent(kind -> changed(filer, kind, change));
    } else if (event.getListed() != null) {
      Listed list = event.getListed().getList();
      for (Watches.Held held : watches().listed(watch(list.getKind()), list.getListId())) {
        gone(
            filer,
            new Catalog(database).get(held.object()),
            Verb.Vanished,
            held.uid(),
            list.getResourceVersion());
      }
    }
  }

  private void changed(Filer filer, FleetKind kind, HubChange change) {
    KnownObject object = new Catalog(database).enter(kind, change.getName());
    if (change.getJson() == null) {
      watches().lost(watch(kind.kind()), object.id());
      gone(filer, object, Verb.Deleted, change.getUid(), change.getResourceVersion());
      return;
    }
    ObjectNode after = Json.parseObject(PluginContent.digested(change.getJson())).without("status");
    if (after.at("/metadata/annotations") instanceof ObjectNode annotations
        && annotations.without(WellKnownKeys.ROLLOUT_RECORD).isEmpty()) {
      after.withObjectProperty("metadata").remove("annotations");
    }
    watches().saw(watch(kind.kind()), object.id(), change.getUid(), change.getListId());
    Facts facts = new Facts(database);
    Fact head = facts.last(subject(object), Aspect.Version, Facts.NOW).orElse(null);
    Version known = head == null || head.ends() ? null : head.as(Version.class);
    Version.Inputs earlier = known == null ? null : known.inputs();
    Version.Inputs inputs = kind == FleetKind.PLUGIN ? PluginContent.inputs(change, earlier) : null;
    PluginContent content = new PluginContent(database, change.getName());

    List<Difference> diff = new ArrayList<>();
    Verb verb =
        change.getListId() == null || watches().hasListed(watch(kind.kind()))
            ? Verb.Created
            : Verb.Seen;
    if (head != null && known != null && known.uid().equals(change.getUid())) {
      ObjectNode before = facts.object(head).orElseThrow();
      if (before.path("spec") instanceof ObjectNode spec) {
        spec.remove("resources");
      }
      diff.addAll(Difference.of(null, ObjectDiff.between(before, after)));
      if (earlier != null && inputs != null) {
        diff.addAll(content.diff(earlier, inputs));
      }
      if (diff.isEmpty() && Objects.equals(earlier, inputs)) {
        return;
      }
      verb = Verb.Changed;
    }
    if (inputs != null && change.getContent() != null) {
      content.restore(after, change.getContent());
      content.keepOnly(inputs.chunks());
    }
    boolean ours =
        verb == Verb.Changed
            && change.getChangedBy() == null
            && !diff.isEmpty()
            && diff.stream().allMatch(HubIntake::isOwnField);
    filer
        .notBefore(head == null ? 0 : head.time())
        .addVersion(
            subject(object),
            change.getResourceVersion(),
            new Version(
                verb,
                change.getUid(),
                verb == Verb.Seen ? null : change.getChangedBy(),
                diff,
                inputs),
            ours || verb == Verb.Seen ? Weight.ROUTINE : Weight.NOTABLE,
            Json.write(after));
  }

  private static boolean isOwnField(Difference field) {
    return field.within() == null && OWN_FIELDS.matcher(field.path()).matches();
  }

  private void gone(
      Filer filer, KnownObject object, Verb verb, String uid, String resourceVersion) {
    Subject subject = subject(object);
    new PluginContent(database, subject.plugin()).keepOnly(List.of());
    filer
        .notBefore(
            new Facts(database).last(subject, Aspect.Version, Facts.NOW).map(Fact::time).orElse(0L))
        .addVersion(
            subject,
            resourceVersion,
            new Version(verb, uid, null, List.of(), null),
            Weight.NOTABLE,
            null);
  }

  private static Subject subject(KnownObject object) {
    boolean plugin = object.ref().getKind().equals(FleetKind.PLUGIN.kind());
    return new Subject(Topic.HUB_KEY, plugin ? object.ref().getName() : "", object.id());
  }

  private Watches watches() {
    return new Watches(database, Topic.HUB_KEY);
  }

  private static String watch(String kind) {
    return Watches.name(FleetKind.API_VERSION, kind, null);
  }
}
