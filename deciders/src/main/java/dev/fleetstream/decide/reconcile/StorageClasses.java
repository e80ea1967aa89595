package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObservedScopes;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * Knows which of a cluster's StorageClasses bind a claim only once a Pod uses it. The claim itself
 * does not say, and looks like one whose class is misspelt.
 */
record StorageClasses(Member member) {
  /** A timer: judge the claims again. */
  static final String CHANGED = "storage-classes";

  private static final String CLAIM = "PersistentVolumeClaim";
  private static final WatchScope SCOPE =
      ObservedScopes.of("storage.k8s.io/v1", "StorageClass", null);

  /** They are watched while a plugin has a claim. */
  List<WatchScope> scopes() {
    return member.state.getScopes().containsKey(Identity.api("v1", CLAIM))
        ? List.of(SCOPE)
        : List.of();
  }

  boolean bindsOnFirstUse(JsonNode claim) {
    String name = Json.text(claim, "/spec/storageClassName");
    return !name.isEmpty() && delayed().get(name) != null;
  }

  void changed(ObjectChange change) {
    if (!isClass(change.getObject().getApiVersion(), change.getObject().getKind())) {
      return;
    }
    String name = change.getObject().getName();
    Text known = delayed().get(name);
    boolean delays =
        change.getJson() != null
            && Json.text(Json.parse(change.getJson()), "/volumeBindingMode")
                .equals("WaitForFirstConsumer");
    if (delays) {
      delayed().put(name, new Text(requireNonNullElse(change.getListId(), "")));
    } else {
      delayed().remove(name);
    }
    if (delays != (known != null)) {
      member.step.timers().set(member.step.now(), CHANGED, "");
    }
  }

  void listed(Listed list) {
    if (!isClass(list.getApiVersion(), list.getKind())) {
      return;
    }
    for (String name : delayed().ids()) {
      if (!delayed().require(name).getValue().equals(list.getListId())) {
        delayed().remove(name);
        member.step.timers().set(member.step.now(), CHANGED, "");
      }
    }
  }

  /** The ids of the claims that plugins have. */
  List<String> claims() {
    String kind = Identity.groupAndKind("v1", CLAIM);
    return member.objects.under(kind).ids().stream().map(id -> kind + "/" + id).toList();
  }

  void forgetAll() {
    delayed().clear();
  }

  private static boolean isClass(String apiVersion, String kind) {
    return apiVersion.equals(SCOPE.getApiVersion()) && kind.equals(SCOPE.getKind());
  }

  /** By name, the last list that held each. */
  private Table<Text> delayed() {
    return member.table("delayed-class", Text.class);
  }
}
