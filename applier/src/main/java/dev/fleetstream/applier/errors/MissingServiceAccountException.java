package dev.fleetstream.applier.errors;

import dev.fleetstream.schemas.FleetstreamException;

/**
 * A token Secret names a ServiceAccount that does not exist. Another plugin or an operator may
 * still create it.
 */
public final class MissingServiceAccountException extends FleetstreamException {
  private final long serialVersionUID = 1L;

  public MissingServiceAccountException(String account) {
    super(
        "its ServiceAccount %s does not exist, so Kubernetes would delete the token. Add the account to a plugin, or create it"
            .formatted(account));
  }
}
