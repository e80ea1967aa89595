package dev.fleetstream.cli.cluster.credentials;

import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.cli.cluster.credentials.MemberAccount.Part;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Deletes what `cluster add` made in a member.
 *
 * @param own the account's own kubeconfig, if that is how {@code member} is reached
 */
public record AccountRemoval(
    BlockingClient member,
    @Nullable PortableKubeconfig own,
    MemberAccount account,
    Terminal terminal) {
  private static final int SHORTEST_TOKEN_SECONDS = 600;

  /** A removal that uses the account's own credentials, as stored on the hub. */
  public static AccountRemoval bySelf(
      PortableKubeconfig stored, MemberAccount account, Terminal terminal) {
    return new AccountRemoval(stored.connect(""), stored, account, terminal);
  }

  /**
   * Fails, having changed nothing, unless the cluster has this identity and the deletions are
   * permitted.
   */
  public List<Part> check(Optional<String> identity) {
    String reached = member.identify();
    if (!identity.orElse(reached).equals(reached)) {
      throw new FleetstreamException(
          "the cluster that answers is not the one in which %s was made.".formatted(account));
    }
    List<Part> parts = account.partsOn(member);
    parts.forEach(part -> delete(part, ApiClient.Propagation.Background, ApiClient.Option.DRY_RUN));
    return parts;
  }

  public void run(Optional<String> identity) {
    List<Part> parts = check(identity);
    Optional<Part> binding =
        parts.stream().filter(part -> part.path().equals(account.binding())).findFirst();
    if (own != null && binding.isPresent()) {
      deleteBySelf(own, parts, binding.get());
    } else {
      parts.forEach(part -> member.delete(part.path(), part.live()));
    }
    parts.forEach(part -> terminal.note("Deleted " + part + " on the member"));
  }

  /**
   * Deleting any of the objects revokes the credentials in use, so one request has to delete them
   * all: the binding becomes their owner, and is deleted in the foreground.
   *
   * <p>A cluster may have no garbage collector. A binding that is being deleted still grants, and
   * the server remembers a token that it has just checked for 10 s, so the parts are then deleted
   * one by one too, for as long as that works.
   */
  private void deleteBySelf(PortableKubeconfig stored, List<Part> parts, Part binding) {
    parts.stream().filter(part -> !part.equals(binding)).forEach(part -> own(part, binding));
    BlockingClient lastUse = account.equals(MemberAccount.AGENT) ? member : withNewToken(stored);
    delete(binding, ApiClient.Propagation.Foreground);
    try {
      parts.stream()
          .filter(
              part -> !(account.equals(MemberAccount.AGENT) && part.path().equals(account.path())))
          .forEach(part -> lastUse.delete(part.path(), part.live()));
    } catch (FleetstreamException cutOff) {
      // The garbage collector was faster.
    }
  }

  private BlockingClient withNewToken(PortableKubeconfig stored) {
    try {
      ObjectNode spec = Json.object().put("expirationSeconds", SHORTEST_TOKEN_SECONDS);
      BlockingClient renewed =
          stored.withToken(AccountSetup.request(member, account, spec)).connect("");
      renewed.identify();
      return renewed;
    } catch (FleetstreamException e) {
      if (e.getCause() instanceof StatusException) {
        return member;
      }
      throw e;
    }
  }

  private void own(Part part, Part owner) {
    ArrayNode patch = Json.array();
    patch
        .addObject()
        .put("op", "add")
        .put("path", "/metadata/ownerReferences")
        .putArray("value")
        .addObject()
        .put("apiVersion", owner.path().apiVersion())
        .put("kind", Json.text(owner.live(), "/kind"))
        .put("name", owner.path().name())
        .put("uid", Json.text(owner.live(), "/metadata/uid"));
    member.call("set the owner of " + part, api -> api.patch(part.path(), patch));
  }

  private void delete(Part part, ApiClient.Propagation propagation, ApiClient.Option... options) {
    String uid = Json.text(part.live(), "/metadata/uid");
    member.call("delete " + part, api -> api.delete(part.path(), uid, propagation, options));
  }
}
