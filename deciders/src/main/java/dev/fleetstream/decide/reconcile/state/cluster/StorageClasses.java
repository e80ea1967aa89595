package dev.fleetstream.decide.reconcile.state.cluster;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.avro.state.ClusterState;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ReconcileTimer;
import dev.fleetstream.decide.store.ValueTable;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObservedScopes;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * Knows which of a cluster's StorageClasses bind a PVC only once a Pod uses it. The PVC itself does
 * not say, and looks like one whose class is misspelt.
 *
 * @param delayed those classes by name, each with the last list that held it
 */
public record StorageClasses(ClusterTables tables, ValueTable<Text> delayed) {

  private static final String PVC = "PersistentVolumeClaim";
  private static final WatchScope SCOPE =
      ObservedScopes.of("storage.k8s.io/v1", "StorageClass", null);

  public StorageClasses(ClusterTables tables) {
    this(tables, tables.values("delayed-class", Text.class));
  }

  /** They are watched while a plugin has a PVC. */
  static List<WatchScope> scopes(ClusterState state) {
    return state.getScopes().containsKey(Identity.api("v1", PVC)) ? List.of(SCOPE) : List.of();
  }

  public boolean bindsOnFirstUse(JsonNode pvc) {
    String name = Json.text(pvc, "/spec/storageClassName");
    return !name.isEmpty() && delayed.get(name) != null;
  }

  public void changed(ObjectChange change) {
    if (!isClass(change.getObject().getApiVersion(), change.getObject().getKind())) {
      return;
    }
    String name = change.getObject().getName();
    Text known = delayed.get(name);
    boolean delays =
        change.getJson() != null
            && Json.text(Json.parse(change.getJson()), "/volumeBindingMode")
                .equals("WaitForFirstConsumer");
    if (delays) {
      delayed.put(name, new Text(requireNonNullElse(change.getListId(), "")));
    } else {
      delayed.remove(name);
    }
    if (delays != (known != null)) {
      tables.step.timers().set(tables.step.now(), ReconcileTimer.PVC_HEALTH, "");
    }
  }

  public void listed(Listed list) {
    if (!isClass(list.getApiVersion(), list.getKind())) {
      return;
    }
    for (String name : delayed.ids()) {
      if (!delayed.require(name).getValue().equals(list.getListId())) {
        delayed.remove(name);
        tables.step.timers().set(tables.step.now(), ReconcileTimer.PVC_HEALTH, "");
      }
    }
  }

  /** The ids of the PVCs that plugins have. */
  public List<String> ownedPvcs() {
    String kind = Identity.groupAndKind("v1", PVC);
    return tables.objects.under(kind).ids().stream().map(id -> kind + "/" + id).toList();
  }

  private static boolean isClass(String apiVersion, String kind) {
    return apiVersion.equals(SCOPE.getApiVersion()) && kind.equals(SCOPE.getKind());
  }
}
