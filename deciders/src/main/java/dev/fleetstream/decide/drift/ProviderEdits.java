package dev.fleetstream.decide.drift;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.kube.fields.FieldHolders;
import dev.fleetstream.kube.fields.FieldPatterns;
import dev.fleetstream.kube.fields.FieldPatterns.Match;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The edits that AKS, Istio and OpenShift make to fields of a manifest, and would make again after
 * each repair.
 *
 * <p>The field manager alone does not identify one. These fields are atomic, so the provider's next
 * write also takes over whatever someone else has changed in them.
 */
public final class ProviderEdits {
  /**
   * One known edit.
   *
   * @param paths the fields, as in drift.ignore
   * @param merge from our value and the live one, ours with the provider's edit
   */
  private record Edit(
      Set<String> kinds, List<String> paths, Set<String> managers, BinaryOperator<JsonNode> merge) {
    /** The fields that the provider holds. */
    List<Match> heldIn(JsonNode live, JsonNode ours) {
      return new FieldPatterns(paths)
          .find(live, ours, Match.ROOT).stream()
              .filter(
                  field ->
                      FieldHolders.of(live, field.inObject()).stream()
                          .anyMatch(holder -> managers.contains(holder.manager())))
              .toList();
    }
  }

  private static final String VALIDATING =
      "admissionregistration.k8s.io/ValidatingWebhookConfiguration";
  private static final String MUTATING =
      "admissionregistration.k8s.io/MutatingWebhookConfiguration";
  private static final Pattern AKS_LABEL =
      Pattern.compile("control-plane|kubernetes\\.azure\\.com/.+");
  private static final Pattern OPENSHIFT_SECRET = Pattern.compile(".+-dockercfg-[a-z0-9]{5}");

  private static final List<Edit> EDITS =
      List.of(
          // AKS keeps webhooks away from its own namespaces.
          new Edit(
              Set.of(VALIDATING, MUTATING),
              List.of("/webhooks/*/namespaceSelector"),
              Set.of("admissionsenforcer"),
              ProviderEdits::withAksExclusions),
          // istiod makes validation fail closed once it can serve it.
          new Edit(
              Set.of(VALIDATING),
              List.of("/webhooks/*/failurePolicy"),
              Set.of("pilot-discovery"),
              (ours, live) -> live.asString("").equals("Fail") ? live : ours),
          // OpenShift gives each account a Secret for its image registry.
          new Edit(
              Set.of("/ServiceAccount"),
              List.of("/imagePullSecrets", "/secrets"),
              Set.of(
                  "openshift.io/image-registry-pull-secrets_service-account-controller",
                  "openshift-controller-manager"),
              (ours, live) -> withItems(ours, live, ProviderEdits::isOpenShiftSecret)));

  private ProviderEdits() {}

  public static boolean appliesTo(ObjectRef object) {
    return !editsOf(object).isEmpty();
  }

  /**
   * The fields that differ from the answer to our last apply only by a provider's edit, by their
   * place in that answer.
   */
  public static List<String> since(JsonNode baseline, JsonNode live) {
    List<String> edited = new ArrayList<>();
    for (Edit edit : editsOf(ObjectRefs.of(live))) {
      for (Match field : edit.heldIn(live, baseline)) {
        JsonNode theirs = live.at(field.inObject());
        if (edit.merge.apply(baseline.at(field.inManifest()), theirs).equals(theirs)) {
          edited.add(field.inManifest().toString());
        }
      }
    }
    return edited;
  }

  /**
   * Makes the providers' edits in a manifest, and returns the fields that this changed. A field
   * that was left out instead would no longer be ours, and its drift would go unseen.
   */
  public static List<String> keepIn(ObjectNode manifest, JsonNode live) {
    List<String> changed = new ArrayList<>();
    for (Edit edit : editsOf(ObjectRefs.of(live))) {
      for (Match field : edit.heldIn(live, manifest)) {
        JsonNode ours = manifest.at(field.inManifest());
        // In a list that the server merges, the provider's items stay anyway.
        if (ours.isMissingNode() || FieldHolders.isHeldInParts(live, field.inObject())) {
          continue;
        }
        JsonNode merged = edit.merge.apply(ours, live.at(field.inObject()));
        if (!merged.equals(ours)) {
          ((ObjectNode) manifest.at(field.inManifest().head()))
              .set(field.inManifest().last().getMatchingProperty(), merged);
          changed.add(field.inManifest().toString());
        }
      }
    }
    return changed;
  }

  private static List<Edit> editsOf(ObjectRef object) {
    String kind = ObjectRefs.group(object.getApiVersion()) + "/" + object.getKind();
    return EDITS.stream().filter(edit -> edit.kinds.contains(kind)).toList();
  }

  private static JsonNode withAksExclusions(JsonNode ours, JsonNode live) {
    JsonNode expressions =
        withItems(
            ours.path("matchExpressions"),
            live.path("matchExpressions"),
            expression ->
                Json.text(expression, "/operator").equals("NotIn")
                    && AKS_LABEL.matcher(Json.text(expression, "/key")).matches());
    if (expressions.isEmpty()) {
      return ours;
    }
    ObjectNode selector = ours instanceof ObjectNode given ? given.deepCopy() : Json.object();
    return selector.set("matchExpressions", expressions);
  }

  private static boolean isOpenShiftSecret(JsonNode reference) {
    return OPENSHIFT_SECRET.matcher(Json.text(reference, "/name")).matches();
  }

  /** Our items and the provider's. If the live list is just that, it keeps its order. */
  private static JsonNode withItems(JsonNode ours, JsonNode live, Predicate<JsonNode> isProviders) {
    List<JsonNode> own = ours.valueStream().toList();
    Predicate<JsonNode> added = isProviders.and(item -> !own.contains(item));
    Predicate<JsonNode> others = isProviders.negate();
    if (live.valueStream().filter(others).toList().equals(own.stream().filter(others).toList())
        && live.valueStream().toList().containsAll(own)) {
      return live.isEmpty() ? ours : live;
    }
    ArrayNode merged = Json.array().addAll(own);
    live.valueStream().filter(added).forEach(merged::add);
    return merged;
  }
}
