package dev.fleetstream.sources.fetch;

import static dev.fleetstream.sources.fetch.Fixtures.LOGIN;
import static dev.fleetstream.sources.fetch.Fixtures.PROGRAMS;
import static dev.fleetstream.sources.fetch.Fixtures.assertThatFailureOf;
import static dev.fleetstream.sources.fetch.Fixtures.configMap;
import static dev.fleetstream.sources.fetch.Fixtures.names;
import static dev.fleetstream.sources.remote.SourceCredentials.NONE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.sources.remote.SourceCredentials;
import dev.fleetstream.sources.remote.SourceUrls;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UrlTest {
  private static final String FILE = configMap("a") + "---\n" + configMap("b");
  @AutoClose private static final Fetcher fetcher = new Fetcher(PROGRAMS);
  @AutoClose private final Site site = new Site();

  @Test
  void fileIsReadOnlyIfItsChecksumIsRight() {
    String address = site.serve("/install.yaml", Site.text(FILE));
    String sum = Sha256.of(FILE.getBytes(UTF_8));

    assertThat(names(fetcher.url(address, null, NONE))).containsExactly("a", "b");
    assertThat(names(fetcher.url(address, sum, NONE))).containsExactly("a", "b");
    assertThatFailureOf(() -> fetcher.url(address, "0".repeat(64), NONE))
        .contains(address, sum, "update sha256");
  }

  @Test
  void passwordIsSentAsBasicAndTokenAsBearer() {
    String address = site.serve("/private", Site.afterLogin(Site.text(FILE)));

    assertThatFailureOf(() -> fetcher.url(address, null, NONE)).contains("401", "Secret");
    fetcher.url(address, null, new SourceCredentials(Map.of("username", "ada", "password", "pw")));
    fetcher.url(address, null, new SourceCredentials(Map.of("token", "from-a-file\n")));

    assertThat(site.logins()).containsExactly("Basic YWRhOnB3", "Bearer from-a-file");
  }

  @Test
  void loginFollowsARedirectOnlyWithinItsServer() {
    try (Site other = new Site()) {
      site.serve("/second", Site.redirect(other.serve("/file", Site.text(FILE))));

      assertThat(fetcher.url(site.serve("/first", Site.redirect("second")), null, LOGIN))
          .hasSize(2);
      assertThat(site.logins()).hasSize(2);
      assertThat(other.logins()).isEmpty();
    }
  }

  @Test
  void redirectsInACircleEnd() {
    String address = site.serve("/loop", Site.redirect("/loop"));

    assertThatFailureOf(() -> fetcher.url(address, null, NONE)).contains("redirects more than");
  }

  @Test
  void downloadOverTheLimitIsRefused() {
    String address = site.serve("/big", Site.bytes(new byte[Limits.PLUGIN_BYTES + 1]));

    assertThatFailureOf(() -> fetcher.url(address, null, NONE))
        .contains("download is larger than the limit of 32 MiB");
  }

  @Test
  void serverThatIsDownIsNamed() {
    String address = site.serve("/file", Site.text(FILE));
    site.close();

    assertThatFailureOf(() -> fetcher.url(address, null, LOGIN))
        .contains("cannot connect to 127.0.0.1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ada:Zx81qk@", "Zx81qk@", "ada:Zx81qk/Wv27pm@", "ada:Zx81qk@Wv27pm@"})
  void addressIsShownWithoutEvenAMalformedLogin(String login) {
    String address = site.serve("/file", Site.text(FILE)).replace("://", "://" + login);

    assertThat(SourceUrls.shown(address)).doesNotContain("Zx81qk", "Wv27pm");
  }

  @Test
  void everyKindOfSourceRefusesALoginInItsAddress() {
    String address = site.serve("/file", Site.text(FILE)).replace("://", "://ada:Zx81qk@");

    assertThatFailureOf(() -> fetcher.url(address, null, NONE)).contains("holds a login");
    assertThatFailureOf(() -> fetcher.commit(address, null, NONE)).contains("holds a login");
    assertThatFailureOf(() -> fetcher.chart(address, "app", null, NONE)).contains("holds a login");
  }

  @Test
  void tokenInAQueryIsNotRepeated() {
    String address = site.serve("/page", Site.text("<html>Sign in</html>")) + "?token=Zx81qk";

    assertThatFailureOf(() -> fetcher.url(address, null, NONE)).contains("/page: ", "line 1");
    assertThatFailureOf(() -> fetcher.commit(address, null, NONE)).contains("/page: ");
    assertThatFailureOf(() -> fetcher.chart(address, "app", null, NONE)).contains("not the index");
  }
}
