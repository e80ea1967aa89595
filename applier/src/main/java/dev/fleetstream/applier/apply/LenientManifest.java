package dev.fleetstream.applier.apply;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.applier.errors.ApiErrors;
import dev.fleetstream.applier.requests.DuplicateKeys;
import dev.fleetstream.applier.requests.ServerFieldPath;
import dev.fleetstream.applier.requests.TargetObject;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.node.ObjectNode;

/**
 * A chart's manifest that Helm 3 would install and a server-side apply refuses, adjusted so that it
 * can be applied. Only the server knows the schema, so dry runs find the unknown fields and
 * duplicate keys.
 *
 * @param manifest less its unknown fields, which the server drops for Helm 3
 */
public record LenientManifest(
    ObjectNode manifest, DuplicateKeys duplicates, List<String> warnings) {
  private static final int MAX_ROUNDS = 100;
  private static final Pattern FAULT =
      Pattern.compile(
          "(?m)(?:\\): |^ +)(\\..*?): (?:field not declared in schema|duplicate entries for key (\\[\\w+=.*]))$");

  /** Fails with that refusal if it has another cause. */
  public static CompletableFuture<LenientManifest> after(
      Throwable refusal, ObjectNode manifest, TargetObject target) {
    LenientManifest strict = new LenientManifest(manifest, DuplicateKeys.NONE, List.of());
    return strict
        .learn(refusal, target, 0)
        .thenCompose(
            found -> found.equals(strict) ? failedFuture(refusal) : completedFuture(found));
  }

  /** The server names one unknown field of a map at a time. */
  private CompletableFuture<LenientManifest> learn(
      @Nullable Throwable refusal, TargetObject target, int round) {
    LenientManifest next =
        refusal != null && ApiErrors.isUntyped(refusal) ? allow(Futures.message(refusal)) : this;
    return next.equals(this) || round == MAX_ROUNDS
        ? completedFuture(next)
        : target
            .validate(next.duplicates.removedFrom(next.manifest))
            .handle((valid, error) -> Optional.ofNullable(error))
            .thenCompose(error -> next.learn(error.orElse(null), target, round + 1));
  }

  private LenientManifest allow(String faults) {
    ObjectNode known = manifest.deepCopy();
    DuplicateKeys shared = duplicates;
    SortedSet<String> messages = new TreeSet<>(warnings);
    for (MatchResult fault : FAULT.matcher(faults).results().toList()) {
      ServerFieldPath path = new ServerFieldPath(fault.group(1));
      for (JsonPointer field : path.in(known)) {
        if (fault.group(2) == null && known.at(field.head()) instanceof ObjectNode map) {
          map.remove(field.last().getMatchingProperty());
          messages.add("the unknown field " + path.text() + " is left out");
        } else if (fault.group(2) != null && !Json.text(known, "/kind").equals("Secret")) {
          // A Secret's answers are masked, and could not be written back.
          shared = shared.plus(new DuplicateKeys.Key(path, ServerFieldPath.keys(fault.group(2))));
          messages.add(path.text() + " has " + fault.group(2) + " more than once");
        }
      }
    }
    return new LenientManifest(known, shared, List.copyOf(messages));
  }
}
