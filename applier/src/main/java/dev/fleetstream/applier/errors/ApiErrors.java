package dev.fleetstream.applier.errors;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.schemas.FleetstreamException;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Classifies a failed request. Each method takes the error as a future reports it. */
public final class ApiErrors {
  private static final int MAX_MESSAGE = 1_000;

  /** A webhook or policy picks its own status, which then says nothing about the object. */
  private static final Pattern DENIAL =
      Pattern.compile(
          "admission webhook \"[^\"]*\" denied the request"
              + "|ValidatingAdmissionPolicy '[^']*'( with binding '[^']*')? denied request"
              + "|violates PodSecurity");

  /** The server answers 500 to these, so the status alone does not make a failure transient. */
  private static final List<String> PERMANENT_500 =
      List.of(
          "failed to create typed patch object",
          "failed to convert new object",
          "etcdserver: request is too large",
          "trying to send message larger than max");

  /**
   * A patch whose result does not decode is answered with all of it, live Secret values included.
   */
  private static final Pattern ECHOED_OBJECT =
      Pattern.compile("patch: Invalid value: \"(?:[^\"\\\\]++|\\\\.)*+\"?");

  private static final Pattern RBAC =
      Pattern.compile("[Uu]ser \"[^\"]*\" (cannot |.* is attempting to grant )");

  /** The server's messages when it cannot convert to an API version that managedFields name. */
  private static final Pattern UNCONVERTIBLE =
      Pattern.compile(
          "invalid group/version|no corresponding type for|field not declared in schema"
              + "|failed to (prune fields|convert (merged|pruned|old|new) object)|: expected \\w");

  /**
   * The message of Calico's API server, and of aggregated servers built on older Kubernetes
   * libraries.
   */
  private static final Pattern VERSION_ON_CREATE =
      Pattern.compile(
          "(?i)resourceVersion.* not be set (for a Create request|on objects to be created)");

  private ApiErrors() {}

  /**
   * The object is absent, and the server will not create it from an apply with a resourceVersion.
   */
  public static boolean isVersionOnCreate(Throwable error) {
    return aboutTheObject(error)
        .filter(status -> VERSION_ON_CREATE.matcher(Futures.message(status)).find())
        .isPresent();
  }

  /** The object, its namespace or its whole API is not there. */
  public static boolean isMissing(Throwable error) {
    return aboutTheObject(error).filter(status -> status.code() == 404).isPresent();
  }

  public static boolean isConflict(Throwable error) {
    return aboutTheObject(error).filter(status -> status.code() == 409).isPresent();
  }

  /** Another UID is usually a 409, but this 422 when no resourceVersion conflicts first. */
  public static boolean isOtherUid(Throwable error) {
    return aboutTheObject(error)
        .filter(
            status ->
                status.causes().stream().anyMatch(cause -> cause.field().equals("metadata.uid")))
        .isPresent();
  }

  /** The server hides which operation of a JSON Patch failed. An invalid result has causes. */
  public static boolean isFailedOperation(Throwable error) {
    return aboutTheObject(error)
        .filter(status -> status.code() == 422 && status.causes().isEmpty())
        .isPresent();
  }

  /** The result would not be a valid object. */
  public static boolean isInvalid(Throwable error) {
    return !invalidFields(error).isEmpty();
  }

  public static List<StatusException.Cause> invalidFields(Throwable error) {
    return aboutTheObject(error)
        .filter(status -> status.code() == 422)
        .map(StatusException::causes)
        .orElse(List.of());
  }

  /** A create was valid, and failed only because the object, or a port that it has, is there. */
  public static boolean isTaken(Throwable error) {
    return aboutTheObject(error)
            .filter(status -> status.reason().equals("AlreadyExists"))
            .isPresent()
        || (isInvalid(error)
            && invalidFields(error).stream()
                .allMatch(fault -> fault.message().contains("is already allocated")));
  }

  /**
   * The server could not merge a valid manifest, perhaps because its managedFields name an API
   * version that the server cannot convert.
   */
  public static boolean isUnconvertible(Throwable error) {
    return aboutTheObject(error)
        .filter(status -> status.code() == 500)
        .map(Futures::message)
        .filter(words -> !words.contains("typed patch object") && !words.contains("webhook"))
        .filter(words -> UNCONVERTIBLE.matcher(words).find())
        .isPresent();
  }

  /** The manifest does not fit its kind's schema. */
  public static boolean isUntyped(Throwable error) {
    return aboutTheObject(error)
        .filter(status -> Futures.message(status).contains("failed to create typed patch object"))
        .isPresent();
  }

  public static boolean isRbacDenial(Throwable error) {
    return aboutTheObject(error)
        .filter(status -> status.code() == 403 && RBAC.matcher(Futures.message(status)).find())
        .isPresent();
  }

  /** Whether the failure may go away by itself. */
  public static boolean isTransient(Throwable error) {
    return kind(error) == FailureKind.Transient && !isRbacDenial(error);
  }

  /** A write that timed out, or whose connection broke, may be stored all the same. */
  public static boolean mayHaveBeenStored(Throwable error) {
    if (!(Futures.cause(error) instanceof StatusException status)) {
      return true;
    }
    // Admission comes before storage.
    return status.code() >= 500
        && kind(error) == FailureKind.Transient
        && !isUnconvertible(error)
        && !isVersionOnCreate(error)
        && !Futures.message(status).contains("failed calling webhook");
  }

  static FailureKind kind(Throwable error) {
    Throwable cause = Futures.cause(error);
    if (cause instanceof NoAnswerException) {
      return FailureKind.Unreachable;
    }
    if (cause instanceof StatusException status) {
      return isDenial(status) ? FailureKind.Permanent : kindOf(status);
    }
    if (cause instanceof MissingServiceAccountException) {
      return FailureKind.Transient;
    }
    // Any other FleetstreamException is an error in the command itself. An unexpected exception
    // may not recur.
    return cause instanceof FleetstreamException ? FailureKind.Permanent : FailureKind.Transient;
  }

  /** Scrubs before it cuts, as half a value would no longer be recognised. */
  public static Failure describe(Throwable error, UnaryOperator<String> scrub) {
    String words =
        scrub.apply(ECHOED_OBJECT.matcher(Futures.message(error)).replaceAll("patch")).strip();
    boolean immutable = Futures.cause(error) instanceof ImmutableFieldException;
    return new Failure(
        kind(error),
        Futures.cause(error) instanceof StatusException status
            ? status.code()
            : immutable ? 422 : 0,
        shortened(words),
        immutable);
  }

  /** The server quotes a refused value whole, and gives its reason after that. */
  private static String shortened(String words) {
    int half = MAX_MESSAGE / 2;
    return words.length() > MAX_MESSAGE
        ? words.substring(0, half) + "…" + words.substring(words.length() - half)
        : words;
  }

  private static FailureKind kindOf(StatusException status) {
    return switch (status.code()) {
      case 401 -> FailureKind.Unreachable;
      case 400, 413, 415, 422 -> FailureKind.Permanent;
      case 500 ->
          PERMANENT_500.stream().anyMatch(Futures.message(status)::contains)
              ? FailureKind.Permanent
              : FailureKind.Transient;
      default -> FailureKind.Transient;
    };
  }

  private static Optional<StatusException> aboutTheObject(Throwable error) {
    return Futures.cause(error) instanceof StatusException status && !isDenial(status)
        ? Optional.of(status)
        : Optional.empty();
  }

  private static boolean isDenial(StatusException status) {
    return DENIAL.matcher(Futures.message(status)).find();
  }
}
