package dev.fleetstream.sources.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.sources.process.FetchContext;
import dev.fleetstream.sources.remote.SourceCredentials;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Path;

/** Sets up git for one fetch, which includes the git that kustomize runs for a remote base. */
final class GitSettings {
  private static final String CONFIG =
      """
      [core]
      hooksPath = /dev/null
      [credential]
      helper = store
      [gc]
      auto = 0
      [maintenance]
      auto = false
      [init]
      templateDir =
      """;

  // ssh finds the home folder in the user database, not in HOME, so every file has to be named.
  private static final String SSH_CONFIG =
      """
      BatchMode yes
      ConnectTimeout 20
      PreferredAuthentications publickey
      IdentitiesOnly yes
      IdentityAgent none
      IdentityFile "%s"
      StrictHostKeyChecking yes
      UpdateHostKeys no
      GlobalKnownHostsFile /dev/null
      UserKnownHostsFile "%s"
      LogLevel ERROR
      """;

  private GitSettings() {}

  static void apply(FetchContext context, URI remote, SourceCredentials credentials) {
    if (remote.getScheme().equals("ssh")
        && (credentials.get("known_hosts").isBlank()
            || credentials.get("ssh-privatekey").isBlank())) {
      throw new FleetstreamException(
          "ssh needs a Secret with ssh-privatekey and known_hosts. ssh-keyscan prints the latter.");
    }
    context.set("GIT_ALLOW_PROTOCOL", "https:http:ssh:git");
    context.set("GIT_CONFIG_NOSYSTEM", "1");
    context.set("GIT_ATTR_NOSYSTEM", "1");
    context.set(
        "GIT_CONFIG_GLOBAL",
        context.write("home/.gitconfig", CONFIG + inPlaceOfSsh(remote, credentials)).toString());
    context.set("GIT_CEILING_DIRECTORIES", context.path("").toString());
    context.set("GIT_TERMINAL_PROMPT", "0");
    context.variable("SSL_CERT_FILE").ifPresent(file -> context.set("GIT_SSL_CAINFO", file));

    // Git's credential store sends the login to this server only. An extra header would follow a
    // redirect to any other.
    if (remote.getScheme().startsWith("http") && !credentials.password().isEmpty()) {
      context.write(
          "home/.git-credentials",
          "%s://%s:%s@%s\n"
              .formatted(
                  remote.getScheme(),
                  escape(credentials.username()),
                  escape(credentials.password()),
                  remote.getRawAuthority()));
    }

    Path key =
        context.write("home/key", credentials.get("ssh-privatekey").replace("\r", "") + "\n");
    Path hosts = context.write("home/known_hosts", credentials.get("known_hosts") + "\n");
    context.write("home/ssh_config", SSH_CONFIG.formatted(key, hosts));
    context.set("GIT_SSH_COMMAND", "ssh -F \"$HOME/ssh_config\"");
    context.set("GIT_SSH_VARIANT", "ssh");
  }

  /** With no key, a submodule or base on the same host is reached as the source is. */
  private static String inPlaceOfSsh(URI remote, SourceCredentials credentials) {
    return remote.getScheme().startsWith("http") && credentials.get("ssh-privatekey").isBlank()
        ? """
          [url "%s://%s/"]
          insteadOf = git@%3$s:
          insteadOf = ssh://git@%3$s/
          """
            .formatted(remote.getScheme(), remote.getRawAuthority(), remote.getHost())
        : "";
  }

  private static String escape(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }
}
