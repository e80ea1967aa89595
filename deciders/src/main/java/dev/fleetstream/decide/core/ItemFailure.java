package dev.fleetstream.decide.core;

/** Ends a step in which the work on one item has thrown. See {@link Step#attempt}. */
final class ItemFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final String item;
  final Throwable fault;

  ItemFailure(String item, Throwable fault) {
    super(item, fault);
    this.item = item;
    this.fault = fault;
  }
}
