package dev.fleetstream.history.intake;

import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.history.index.Aspect;
import dev.fleetstream.history.index.Catalog;
import dev.fleetstream.history.index.Difference;
import dev.fleetstream.history.index.Fact;
import dev.fleetstream.history.index.Facts;
import dev.fleetstream.history.index.Filer;
import dev.fleetstream.history.index.KnownObject;
import dev.fleetstream.history.index.Subject;
import dev.fleetstream.history.index.Version;
import dev.fleetstream.history.index.Version.Verb;
import dev.fleetstream.history.index.Weight;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.objects.ObservedScopes;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Files each version of a member's objects once, however many watches and lists report it. */
final class MemberVersions {
  /** An object that is older than this when an event first shows it has only come into view. */
  private static final Duration NEWBORN = Duration.ofSeconds(30);

  private static final Duration LIST_LAG = Duration.ofMinutes(1);

  private final Filer filer;
  private final String cluster;
  private final Facts facts;
  private final Catalog catalog;
  private final Watches watches;

  MemberVersions(Filer filer, String cluster) {
    this.filer = filer;
    this.cluster = cluster;
    this.facts = new Facts(filer.database());
    this.catalog = new Catalog(filer.database());
    this.watches = new Watches(filer.database(), cluster);
  }

  void changed(ObjectChange change) {
    ObjectRef ref = change.getObject();
    JsonNode after = change.getJson() == null ? null : Json.parse(change.getJson());
    KnownObject object = catalog.enter(cluster, ref);
    Subject subject = Subject.of(object);
    String watch = Watches.name(ref.getApiVersion(), ref.getKind(), change.getScope());
    if (after == null) {
      watches.lost(watch, object.id());
    } else {
      watches.saw(watch, object.id(), change.getUid(), change.getListId());
    }
    Fact head = facts.last(subject, Aspect.Version, Facts.NOW).orElse(null);
    Filer next = head == null ? filer : filer.notBefore(head.time());
    if (head != null && !isNews(change, head) && !isRestored(change, head, object)) {
      next.add(Aspect.Repeat, subject, change.getResourceVersion(), Map.of());
      return;
    }
    JsonNode before = head == null ? null : facts.object(head).orElse(null);
    Version version =
        after == null
            ? new Version(Verb.Deleted, change.getUid(), null, diff(before, null), null)
            : before != null && Json.text(before, "/metadata/uid").equals(change.getUid())
                ? update(change.getUid(), before, after)
                : arrival(change, before, after, watch);
    boolean echo = new Echoes(filer.database()).isAwaited(object, change);
    boolean routine = echo || version.verb() == Verb.StatusChanged || version.verb() == Verb.Seen;
    next.addVersion(
        subject,
        change.getResourceVersion(),
        echo ? version.by(WellKnownKeys.FIELD_MANAGER) : version,
        routine ? Weight.ROUTINE : Weight.NOTABLE,
        change.getJson());
  }

  void listed(Listed list) {
    for (Watches.Held held :
        watches.listed(
            Watches.name(list.getApiVersion(), list.getKind(), list.getScope()),
            list.getListId())) {
      Subject subject = new Subject(cluster, "", held.object());
      Fact head = facts.last(subject, Aspect.Version, Facts.NOW).orElse(null);
      JsonNode last = head == null ? null : facts.object(head).orElse(null);
      if (head != null
          && last != null
          && Json.text(last, "/metadata/uid").equals(held.uid())
          && isConclusive(list.getScope(), held.object(), last)) {
        filer
            .notBefore(head.time())
            .addVersion(
                subject,
                list.getResourceVersion(),
                new Version(Verb.Vanished, held.uid(), null, diff(last, null), null),
                Weight.NOTABLE,
                null);
      }
    }
  }

  /** A list by label says nothing of an object without the label, or one that a wider watch has. */
  private boolean isConclusive(@Nullable String scope, long object, JsonNode last) {
    if (scope == null) {
      return last.at("/metadata/labels").has(WellKnownKeys.MANAGED);
    }
    return ObservedScopes.includes(scope)
        || watches.scopesOf(object).stream()
            .noneMatch(other -> other.isEmpty() || ObservedScopes.includes(other));
  }

  /** One watch may lag behind another. A cluster that was replaced counts its versions anew. */
  private boolean isNews(ObjectChange change, Fact head) {
    Version known = head.as(Version.class);
    boolean newer = ResourceVersions.isNewer(change.getResourceVersion(), head.key());
    if (change.getUid().equals(known.uid())) {
      if (!head.ends()) {
        return newer || change.getJson() == null;
      }
      // What has only left a watch can come back as it was.
      return known.verb() == Verb.Vanished && change.getJson() != null;
    }
    return newer
        || facts.latest(head.subject(), Aspect.Version, Facts.NOW, 100).stream()
            .noneMatch(old -> old.as(Version.class).uid().equals(change.getUid()));
  }

  /** Whether a list shows an earlier version, and no lag behind another watch explains that. */
  private boolean isRestored(ObjectChange change, Fact head, KnownObject object) {
    return change.getListId() != null
        && ResourceVersions.isNewer(head.key(), change.getResourceVersion())
        && (filer.time() - head.time() > LIST_LAG.toMillis()
            || watches.scopesOf(object.id()).size() == 1);
  }

  private static Version update(String uid, JsonNode before, JsonNode after) {
    List<Difference> diff = diff(before, after);
    if (!diff.isEmpty()) {
      return new Version(Verb.Changed, uid, Authors.ofChange(before, after, diff), diff, null);
    }
    List<Difference> status =
        diff(status(before), status(after)).stream()
            .map(
                field ->
                    new Difference(
                        null,
                        "/status" + field.path().substring("/of".length()),
                        field.before(),
                        field.after()))
            .toList();
    return new Version(
        Verb.StatusChanged, uid, Authors.ofChange(before, after, status), status, null);
  }

  private Version arrival(
      ObjectChange change, @Nullable JsonNode predecessor, JsonNode after, String watch) {
    // A watch by label tells of a change that brings an object into view as it does of a creation.
    if (predecessor == null
        && change.getListId() == null
        && change.getScope() != null
        && (!isNewborn(after) || Authors.areSeveral(after))) {
      return new Version(
          Verb.Changed,
          change.getUid(),
          Ownership.changedBy(null, after).orElse(null),
          List.of(
              new Difference(
                  null,
                  "/metadata/labels",
                  "(outside every watch)",
                  Json.write(Json.tree(Json.strings(after.at("/metadata/labels")))))),
          null);
    }
    boolean created =
        predecessor != null
            || (change.getListId() == null ? isNewborn(after) : watches.hasListed(watch));
    return created
        ? new Version(
            Verb.Created,
            change.getUid(),
            Authors.ofCreation(after),
            diff(predecessor, after),
            null)
        : new Version(Verb.Seen, change.getUid(), null, List.of(), null);
  }

  private boolean isNewborn(JsonNode object) {
    String threshold =
        Instant.ofEpochMilli(filer.time())
            .minus(NEWBORN)
            .truncatedTo(ChronoUnit.SECONDS)
            .toString();
    return Json.text(object, "/metadata/creationTimestamp").compareTo(threshold) >= 0;
  }

  /** Under another name, as a diff passes over the status. */
  private static JsonNode status(JsonNode object) {
    return object.has("status") ? Json.object().set("of", object.get("status")) : Json.object();
  }

  private static List<Difference> diff(@Nullable JsonNode before, @Nullable JsonNode after) {
    return Difference.of(null, ObjectDiff.between(before, after));
  }
}
