package dev.fleetstream.acceptance;

import dev.fleetstream.schemas.json.Json;
import tools.jackson.databind.JsonNode;

/** All that may set Fleetstream's result apart from Helm's. docs/helm-comparison.md lists them. */
enum AllowedDifference {
  /** Fleetstream finds its objects by them. */
  FLEETSTREAM_MARKS {
    @Override
    boolean covers(Difference difference) {
      return difference.place().matches("/metadata/(labels|annotations)/fleetstream\\.dev~1.*");
    }
  },

  /** Helm adds them to what it installs. They would let it take a plugin's objects for its own. */
  HELM_MARKS {
    @Override
    boolean covers(Difference difference) {
      return difference.place().startsWith("/metadata/annotations/meta.helm.sh~1release-")
          || (difference.place().equals("/metadata/labels/app.kubernetes.io~1managed-by")
              && difference.expected().asString("").equals("Helm"));
    }
  },

  /** The server copies these from the Pod template to a Job that has no label, not even a mark. */
  JOB_LABELS {
    @Override
    boolean covers(Difference difference) {
      return difference.object().startsWith("jobs/")
          && difference.place().matches("/metadata/labels/(.*~1)?(job-name|controller-uid)");
    }
  },

  /**
   * Helm leaves hooks' objects behind for ever. Fleetstream keeps Secrets, and deletes the rest.
   */
  REMOVED_HOOKS {
    @Override
    boolean covers(Difference difference) {
      JsonNode expected = difference.expected();
      if (!difference.object().equals(ReleaseSnapshot.HOOKS)) {
        return difference.place().isEmpty()
            && expected.at("/metadata/annotations").has("helm.sh/hook")
            && !Json.text(expected, "/kind").equals("Secret");
      }
      // All of Helm's events in their order, and besides them only deletions after its last run.
      int matched = 0;
      for (JsonNode event : difference.actual()) {
        if (event.equals(expected.path(matched))) {
          matched++;
        } else if (!isDeletion(event)
            || !expected.valueStream().skip(matched).allMatch(this::isDeletion)) {
          return false;
        }
      }
      return matched == expected.size();
    }

    private boolean isDeletion(JsonNode event) {
      return event.asString().startsWith("delete ");
    }
  },

  /** Helm deletes a CRD that is a template, and with it everyone's objects of that kind. */
  KEPT_CRDS {
    @Override
    boolean covers(Difference difference) {
      return difference.place().isEmpty()
          && Json.text(difference.actual(), "/kind").equals("CustomResourceDefinition");
    }
  };

  abstract boolean covers(Difference difference);
}
