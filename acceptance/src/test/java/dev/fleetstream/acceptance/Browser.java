package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.StaleElementReferenceException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** Headless Chromium, from the PATH or from FLEETSTREAM_CHROMIUM and FLEETSTREAM_CHROMEDRIVER. */
final class Browser implements AutoCloseable {
  final Path downloads = Product.SCRATCH.resolve("downloads");
  private final ChromeDriver driver;

  Browser() {
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(program("FLEETSTREAM_CHROMIUM", "chromium", "google-chrome"))
            .addArguments(
                "--headless",
                "--window-size=1440,900",
                "--disable-gpu",
                "--disable-dev-shm-usage",
                "--no-first-run",
                "--no-proxy-server",
                "--disable-quic",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .setExperimentalOption(
                "prefs", Map.of("download.default_directory", downloads.toString()));
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    options.setCapability(ChromeOptions.LOGGING_PREFS, Map.of(LogType.BROWSER, "WARNING"));
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder()
                .usingDriverExecutable(program("FLEETSTREAM_CHROMEDRIVER", "chromedriver"))
                .build(),
            options);
  }

  /** As a link from elsewhere opens it: with nothing left of the page before. */
  void open(String address) {
    driver.get("about:blank");
    driver.get(address);
  }

  String address() {
    return driver.getCurrentUrl();
  }

  /** Of each element that the selector finds now. */
  List<String> texts(String selector) {
    return ((List<?>)
            run(
                "return [...document.querySelectorAll(arguments[0])].map(it => it.textContent)",
                selector))
        .stream().map(String::valueOf).toList();
  }

  void awaitText(String selector, String... words) {
    eventually()
        .untilAsserted(() -> assertThat(String.join("\n", texts(selector))).contains(words));
  }

  /** The first element that the selector finds and that holds the text, once there is one. */
  void click(String selector, String text) {
    eventually()
        .ignoreExceptionsInstanceOf(StaleElementReferenceException.class)
        .until(
            () -> {
              WebElement found =
                  (WebElement)
                      run(
                          "return [...document.querySelectorAll(arguments[0])].find(it => it.textContent.includes(arguments[1]))",
                          selector,
                          text);
              if (found != null) {
                found.click();
              }
              return found != null;
            });
  }

  /** To whatever has the focus. */
  void press(CharSequence... keys) {
    driver.switchTo().activeElement().sendKeys(keys);
  }

  void type(String selector, CharSequence... keys) {
    eventually().until(() -> !texts(selector).isEmpty());
    driver.findElement(By.cssSelector(selector)).sendKeys(keys);
  }

  byte[] screenshot() {
    return driver.getScreenshotAs(OutputType.BYTES);
  }

  Object run(String script, Object... arguments) {
    return driver.executeScript(script, arguments);
  }

  /**
   * Errors of scripts and violations of the page's policy since the last call. A refused request is
   * neither.
   */
  List<String> complaints() {
    return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
        .map(LogEntry::getMessage)
        .filter(
            message ->
                !message.contains("/api/v1/") || !message.contains("Failed to load resource"))
        .toList();
  }

  @Override
  public void close() {
    driver.quit();
  }

  private static File program(String variable, String... names) {
    return Stream.concat(
            Stream.ofNullable(System.getenv(variable)).map(File::new),
            Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .flatMap(folder -> Stream.of(names).map(name -> new File(folder, name))))
        .filter(File::canExecute)
        .findFirst()
        .orElseThrow(() -> new AssertionError("install " + names[0] + ", or set " + variable));
  }
}
