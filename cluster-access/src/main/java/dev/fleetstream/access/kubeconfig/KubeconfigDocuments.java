package dev.fleetstream.access.kubeconfig;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.escape.Escaper;
import com.google.common.net.PercentEscaper;
import dev.fleetstream.access.proxy.ProxyServer;
import dev.fleetstream.access.proxy.ProxyVariables;
import dev.fleetstream.schemas.FleetstreamException;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.Config;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.api.model.NamedCluster;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parsed kubeconfig files, of which the first to define a name wins. */
final class KubeconfigDocuments {
  /** A context and what it refers to. */
  record Selection(String context, Cluster cluster, AuthInfo user) {}

  private static final Escaper HEADER_NAME = new PercentEscaper("-._", false);

  private final String origin;
  private final List<Config> documents;

  private KubeconfigDocuments(String origin, List<Config> documents) {
    this.origin = origin;
    this.documents = documents;
  }

  static KubeconfigDocuments ofText(String origin, String text) {
    return new KubeconfigDocuments(
        origin, List.of(parse(origin, () -> KubeConfigUtils.parseConfigFromString(text))));
  }

  static KubeconfigDocuments ofFiles(String origin, List<Path> files) {
    return new KubeconfigDocuments(
        origin,
        files.stream()
            .map(
                file ->
                    parse(
                        "the kubeconfig " + file, () -> KubeConfigUtils.parseConfig(file.toFile())))
            .toList());
  }

  private static Config parse(String origin, Supplier<Config> parser) {
    try {
      return requireNonNull(parser.get());
    } catch (RuntimeException | StackOverflowError quotesTheText) {
      throw new FleetstreamException(
          origin
              + " is not a valid kubeconfig; \"kubectl config view --kubeconfig FILE\" shows why");
    }
  }

  List<String> contextNames() {
    return all(Config::getContexts)
        .map(NamedContext::getName)
        .filter(Objects::nonNull)
        .distinct()
        .sorted()
        .toList();
  }

  Optional<String> currentContext() {
    return documents.stream()
        .map(Config::getCurrentContext)
        .filter(name -> name != null && !name.isEmpty())
        .findFirst();
  }

  Selection select(String name) {
    NamedContext named =
        all(Config::getContexts)
            .filter(context -> name.equals(context.getName()) && context.getContext() != null)
            .findFirst()
            .orElseThrow(() -> undefined("context"));
    Cluster cluster =
        all(Config::getClusters)
            .filter(entry -> Objects.equals(entry.getName(), named.getContext().getCluster()))
            .findFirst()
            .map(NamedCluster::getCluster)
            .orElseThrow(() -> undefined("cluster"));
    String userName = requireNonNullElse(named.getContext().getUser(), "");
    AuthInfo user =
        userName.isEmpty()
            ? new AuthInfo()
            : all(Config::getUsers)
                .filter(entry -> userName.equals(entry.getName()))
                .findFirst()
                .map(entry -> requireNonNullElse(entry.getUser(), new AuthInfo()))
                .orElseThrow(() -> undefined("user"));
    return new Selection(name, cluster, user);
  }

  /** All that the files themselves say. The environment's proxy counts if they name none. */
  Login login(Selection selection, ProxyVariables variables) {
    String named = requireNonNullElse(selection.cluster().getProxyUrl(), "");
    ProxyServer proxy =
        named.isEmpty()
            ? variables
                .proxyFor(Kubeconfig.parseServer(origin, selection.cluster().getServer()))
                .orElse(null)
            : ProxyServer.parse("the proxy-url of " + origin, named);
    return new Login(settings(selection), proxy, impersonation(selection.user()), Instant.MAX);
  }

  private Map<String, List<String>> impersonation(AuthInfo user) {
    Map<String, List<String>> headers = new TreeMap<>();
    headers.put("impersonate-user", Collections.singletonList(user.getAs()));
    headers.put("impersonate-uid", Collections.singletonList(user.getAsUid()));
    headers.put("impersonate-group", user.getAsGroups());
    if (user.getAsUserExtra() != null) {
      user.getAsUserExtra()
          .forEach(
              (key, values) ->
                  headers.put(
                      "impersonate-extra-" + HEADER_NAME.escape(key).toLowerCase(Locale.ROOT),
                      values));
    }
    headers.replaceAll(
        (name, values) ->
            Stream.ofNullable(values)
                .flatMap(List::stream)
                .filter(value -> value != null && !value.isEmpty())
                // A header's characters are sent as one byte each.
                .map(value -> new String(value.getBytes(UTF_8), ISO_8859_1))
                .toList());
    headers.values().removeIf(List::isEmpty);
    if (!headers.isEmpty() && !headers.containsKey("impersonate-user")) {
      throw new FleetstreamException(
          origin + " sets as-groups, as-uid or as-user-extra, but no user; add \"as\"");
    }
    return headers;
  }

  /** It runs no credential plugin: fabric8 would pass it through a shell. */
  private io.fabric8.kubernetes.client.Config settings(Selection selection) {
    ExecConfig exec = selection.user().getExec();
    selection.user().setExec(null);
    try {
      var settings = io.fabric8.kubernetes.client.Config.empty();
      KubeConfigUtils.merge(settings, selection.context(), documents.toArray(Config[]::new));
      return settings;
    } catch (RuntimeException quotesTheText) {
      throw new FleetstreamException(
          origin + " has a certificate, key or entry that cannot be read");
    } finally {
      selection.user().setExec(exec);
    }
  }

  private <T> Stream<T> all(Function<Config, @Nullable List<T>> section) {
    return documents.stream()
        .flatMap(document -> Stream.ofNullable(section.apply(document)))
        .flatMap(List::stream)
        .filter(Objects::nonNull);
  }

  private FleetstreamException undefined(String what) {
    return new FleetstreamException(origin + " refers to a " + what + " that it does not define");
  }
}
