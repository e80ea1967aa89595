package dev.fleetstream.sandbox.binaries;

import java.nio.file.Path;
import java.util.List;

/**
 * Programs that are installed together.
 *
 * @param folder its name in the cache
 * @param packages conda-forge's
 * @param remedy what a user with no conda can do; completes "Install micromamba, or ... "
 */
record Bundle(String folder, List<String> programs, List<String> packages, String remedy) {
  String title() {
    return String.join(", ", programs).replaceFirst(", (?=[^,]*$)", " and ");
  }

  List<String> missingFrom(Path bin) {
    return programs.stream().filter(name -> !HostEnvironment.isProgram(bin.resolve(name))).toList();
  }
}
