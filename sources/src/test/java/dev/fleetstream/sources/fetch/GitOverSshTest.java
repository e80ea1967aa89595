package dev.fleetstream.sources.fetch;

import static dev.fleetstream.sources.fetch.Fixtures.LOGIN;
import static dev.fleetstream.sources.fetch.Fixtures.PROGRAMS;
import static dev.fleetstream.sources.fetch.Fixtures.assertThatFailureOf;
import static dev.fleetstream.sources.fetch.Fixtures.checkout;
import static dev.fleetstream.sources.fetch.Fixtures.configMap;
import static dev.fleetstream.sources.fetch.Fixtures.names;
import static dev.fleetstream.sources.remote.SourceCredentials.NONE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.sources.remote.SourceCredentials;
import dev.fleetstream.testkit.TestGitServer;
import java.io.ByteArrayOutputStream;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.Map;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.config.keys.writer.openssh.OpenSSHKeyPairResourceWriter;
import org.apache.sshd.common.keyprovider.KeyPairProvider;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.shell.ProcessShellFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class GitOverSshTest {
  @AutoClose private static final Fetcher fetcher = new Fetcher(PROGRAMS);
  @AutoClose private static final TestGitServer repository = new TestGitServer();
  @AutoClose private static final SshServer server = SshServer.setUpDefaultServer();
  private static KeyPair host;
  private static KeyPair user;
  private static String url;

  @BeforeAll
  static void serve() throws Exception {
    KeyPairGenerator keys = KeyPairGenerator.getInstance("EC");
    keys.initialize(256);
    host = keys.generateKeyPair();
    user = keys.generateKeyPair();
    repository.commit(Map.of("app.yaml", configMap("app")));
    String uploadPack = "git upload-pack '" + repository.folder() + "'";
    server.setHost("127.0.0.1");
    server.setKeyPairProvider(KeyPairProvider.wrap(host));
    server.setPublickeyAuthenticator(
        (name, key, session) -> KeyUtils.compareKeys(key, user.getPublic()));
    server.setCommandFactory(
        (channel, command) ->
            new ProcessShellFactory(uploadPack, "sh", "-c", uploadPack).createShell(channel));
    server.start();
    url = "ssh://git@127.0.0.1:" + server.getPort() + "/repository.git";
  }

  @Test
  void keyAndKnownHostGiveAccess() throws Exception {
    assertThat(names(checkout(fetcher, url, "main", null, secret(user, host)).objects()))
        .containsExactly("app");
  }

  @Test
  void hostWithAnotherKeyIsRefused() {
    assertThatFailureOf(() -> fetcher.commit(url, null, secret(user, user)))
        .contains("Host key verification failed");
  }

  @Test
  void keyThatTheServerDoesNotKnowIsReportedButNotShown() {
    assertThatFailureOf(() -> fetcher.commit(url, null, secret(host, host)))
        .contains("Permission denied")
        .doesNotContain("PRIVATE KEY");
  }

  @Test
  void secretWithoutKeysIsExplained() {
    assertThatFailureOf(() -> fetcher.commit(url, null, LOGIN))
        .contains("ssh-privatekey and known_hosts");
    assertThatFailureOf(() -> fetcher.commit("git@127.0.0.1:team/addons.git", null, NONE))
        .contains("ssh-privatekey and known_hosts");
  }

  /** The key has the line ends of Windows and no last one, neither of which ssh accepts. */
  private static SourceCredentials secret(KeyPair identity, KeyPair knownHost) throws Exception {
    ByteArrayOutputStream key = new ByteArrayOutputStream();
    OpenSSHKeyPairResourceWriter.INSTANCE.writePrivateKey(identity, "", null, key);
    return new SourceCredentials(
        Map.of(
            "ssh-privatekey",
            key.toString(UTF_8).strip().replace("\n", "\r\n"),
            "known_hosts",
            "[127.0.0.1]:"
                + server.getPort()
                + " "
                + PublicKeyEntry.toString(knownHost.getPublic())));
  }
}
