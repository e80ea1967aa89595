package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestBroker;
import dev.fleetstream.testkit.TestCluster;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;
import org.openqa.selenium.Keys;

/**
 * A console that asks for tokens, over the status of a made-up fleet of 1,000 clusters by 50
 * plugins.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@ExtendWith(UntilAFailure.class)
class GuardedConsoleIT {
  private final TestCluster hub = Fleet.shared().hub;
  private final KafkaSettings kafka = Fleet.shared().kafka(TestBroker.uniquePrefix());
  private final Daemon console =
      Daemon.start(
          Map.of("KUBECONFIG", hub.kubeconfig().toString()),
          Product.freePort(),
          "console",
          "--authenticate",
          "--partitions=1",
          "--kafka-config=" + Fleet.shared().kafkaConfig,
          "--topic-prefix=" + kafka.prefix(),
          "--data-dir=" + Product.SCRATCH.resolve("guarded"));
  private final Browser browser = new Browser();
  private String token;

  @AfterEach
  void noScriptFailed() {
    assertThat(browser.complaints()).isEmpty();
  }

  @AfterAll
  void stop() {
    browser.close();
    console.kill();
  }

  @Test
  @Order(1)
  void theHubDecidesWhoMayRead() throws Exception {
    hub.kubectl("create", "serviceaccount", "viewer");
    token = hub.kubectl("create", "token", "viewer").strip();
    console.awaitReady();
    for (String route :
        Json.parse(console.get("/api/v1/openapi.json").body()).path("paths").propertyNames()) {
      assertThat(console.get("/api/v1" + route).statusCode()).as(route).isEqualTo(401);
    }
    Product.run(Map.of(), "status", "--server", console.url()).failedSaying("--token-file");
    statusWith("forged").failedSaying("does not accept");

    new Account(hub, "viewer").grant("list", "fleetclusters");
    eventually()
        .untilAsserted(
            () ->
                statusWith(token)
                    .failedSaying(
                        "system:serviceaccount:default:viewer may not list fleetplugins"));
    new Account(hub, "viewer").grant("list", "fleetplugins");

    eventually().untilAsserted(() -> statusWith("\uFEFF" + token + "\r\n").succeeded());
    assertThat(console.output()).doesNotContain(token);
  }

  @Test
  @Order(2)
  void aLinkAsksForATokenAndThenOpens() {
    browser.open(console.url() + "/#/audit?outcome=Failed");
    browser.type("[type=password]", "forged", Keys.ENTER);
    browser.awaitText(".sign-in [role=alert]", "does not accept");

    browser.type("[type=password]", token, Keys.ENTER);

    browser.awaitText(".empty", "No records");
    assertThat(browser.address()).endsWith("/#/audit?outcome=Failed");
    browser.click("nav a", "Fleet");
    browser.awaitText(".empty", "No clusters yet", "fleetstream cluster add");
  }

  @Test
  @Order(3)
  void aLargeFleetHasItsFailuresFirstAndOnlyTheRowsInView() {
    MadeUpFleet.publish(
        kafka,
        (cluster, plugin) ->
            cluster == 1_999 && plugin == 11
                ? InstallationState.Failed
                : cluster == 1_500 ? InstallationState.Drifted : InstallationState.Healthy);

    browser.awaitText(".chips", "1Failed", "50Drifted", "49,949Healthy");
    assertThat(browser.texts("[role=rowheader] a"))
        .startsWith("c1999", "c1500", "c1000")
        .hasSizeLessThan(60);
  }

  @Test
  @Order(4)
  void theKeyboardReachesEveryCellAndTheFilters() {
    browser.type(".matrix [tabindex='0']", Keys.ARROW_RIGHT, Keys.ARROW_RIGHT);
    browser.awaitText(".detail", "p11 on c1999", "Failed", "As made up");
    browser.press(Keys.chord(Keys.CONTROL, Keys.END));
    browser.press(Keys.END);
    browser.awaitText(".detail", "p59 on c1998");

    browser.press("/");
    browser.press("env notin (prod, dev), env=test");
    browser.awaitText(".heading", "100 of 1,000 clusters");
    browser.click(".chip", "Drifted");

    browser.open(browser.address());
    eventually()
        .untilAsserted(
            () -> assertThat(browser.texts("[role=rowheader] a")).containsExactly("c1500"));
  }

  @Test
  @Order(5)
  void theThemeSwitchesAndStays() {
    String background = "return getComputedStyle(document.body).backgroundColor";
    Object before = browser.run(background);

    browser.click("button", "Light / dark");

    browser.open(browser.address());
    assertThat(browser.run(background)).isNotEqualTo(before);
  }

  @Test
  @Order(6)
  void withoutItsServerThePageSaysSoAndKeepsWhatItKnew() {
    browser.awaitText("[role=rowheader]", "c1500");

    console.kill();

    browser.awaitText("#outage", "does not answer", "how things stood at");
    assertThat(browser.texts("[role=rowheader] a")).containsExactly("c1500");
    browser.click("nav a", "Audit");
    eventually().until(() -> browser.texts("[aria-label=Loading]").size() == 1);
  }

  private Product.Run statusWith(String tokenText) {
    return Product.run(
        Map.of(),
        "status",
        "--server",
        console.url(),
        "--token-file",
        Product.file("token", tokenText));
  }
}
