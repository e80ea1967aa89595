package dev.fleetstream.sandbox.binaries;

import dev.fleetstream.sandbox.host.SandboxException;
import java.io.BufferedInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;

/** The archive of control plane binaries that the controller-tools project publishes. */
record EnvtestRelease(URI archive, String sha512) implements BundleInstaller {
  private static final String URL =
      "https://github.com/kubernetes-sigs/controller-tools/releases/download/envtest-v1.34.1/envtest-v1.34.1-%s.tar.gz";

  // Pinned, as a checksum fetched beside the archive would vouch for a replaced archive too.
  // controller-tools lists them in its envtest-releases.yaml.
  private static final Map<String, String> CHECKSUMS =
      Map.of(
          "linux-amd64",
          "c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd",
          "linux-arm64",
          "bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903",
          "darwin-amd64",
          "d9e0464dc1708c36ab41147b5e364c8b8e201eafc14c299dcbe58ebeaa82c651b8e834647167a951ded8c6d08c616aadbae1673a54743f9c8fa15a278c78c0c0",
          "darwin-arm64",
          "43d7c10b74100d20044df7c73be03e26f8243a9cb7c1d3035e581ee7bb0c7ffcaf759b9e182186b5bb2f47d1608835414ca443181a02d9ecb6c9cf04b43e3809");

  private static final int TIMEOUT_MILLIS = 30_000;

  static Optional<EnvtestRelease> forThisMachine() {
    String os =
        System.getProperty("os.name").toLowerCase(Locale.ROOT).replace("mac os x", "darwin");
    String arch =
        System.getProperty("os.arch").replace("x86_64", "amd64").replace("aarch64", "arm64");
    String platform = os + "-" + arch;
    return Optional.ofNullable(CHECKSUMS.get(platform))
        .map(checksum -> new EnvtestRelease(URI.create(URL.formatted(platform)), checksum));
  }

  @Override
  public String description() {
    return "from " + archive;
  }

  @Override
  public void install(Path prefix) {
    try {
      Path download = Files.createDirectories(prefix).resolve("envtest.tar.gz");
      String actual = download(download);
      if (!actual.equals(sha512)) {
        throw new SandboxException(
            "the download's SHA-512 checksum is %s, but should be %s".formatted(actual, sha512));
      }
      unpack(download, Files.createDirectory(prefix.resolve("bin")));
      Files.delete(download);
    } catch (IOException | NoSuchAlgorithmException e) {
      throw SandboxException.because("cannot download and unpack it", e);
    }
  }

  // URLConnection, because HttpClient has no timeout for a body that stalls.
  private String download(Path file) throws IOException, NoSuchAlgorithmException {
    URLConnection connection = archive.toURL().openConnection();
    connection.setConnectTimeout(TIMEOUT_MILLIS);
    connection.setReadTimeout(TIMEOUT_MILLIS);
    MessageDigest digest = MessageDigest.getInstance("SHA-512");
    try (InputStream body = new DigestInputStream(connection.getInputStream(), digest)) {
      Files.copy(body, file);
    } catch (FileNotFoundException e) {
      throw new SandboxException("the server has no such file", e);
    } catch (UnknownHostException e) {
      throw new SandboxException("cannot resolve the host " + e.getMessage(), e);
    }
    return HexFormat.of().formatHex(digest.digest());
  }

  private static void unpack(Path file, Path bin) throws IOException {
    try (InputStream bytes = new BufferedInputStream(Files.newInputStream(file));
        TarArchiveInputStream tar = new TarArchiveInputStream(new GZIPInputStream(bytes))) {
      for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        Path name = Path.of(entry.getName()).normalize();
        if (name.isAbsolute()
            || name.startsWith("..")
            || entry.isSymbolicLink()
            || entry.isLink()) {
          throw new SandboxException(
              "the archive's entry \"%s\" is a link or leads outside its folder"
                  .formatted(entry.getName()));
        }
        if (!entry.isDirectory()) {
          Path binary = bin.resolve(name.getFileName());
          Files.copy(tar, binary);
          Files.setPosixFilePermissions(binary, PosixFilePermissions.fromString("rwxr-xr-x"));
        }
      }
    }
  }
}
