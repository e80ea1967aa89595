package dev.fleetstream.acceptance;

/** The two signals that Java cannot send by itself. */
enum Signal {
  STOP,
  CONT;

  void send(ProcessHandle process) {
    Product.run(new ProcessBuilder("/bin/sh", "-c", "kill -s " + name() + " " + process.pid()))
        .succeeded();
  }
}
