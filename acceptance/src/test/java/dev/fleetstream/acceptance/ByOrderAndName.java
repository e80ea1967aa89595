package dev.fleetstream.acceptance;

import java.util.Comparator;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.ClassOrdererContext;

/** A suite finds its classes in the file system's order, which differs between machines. */
final class ByOrderAndName extends ClassOrderer.OrderAnnotation {
  @Override
  public void orderClasses(ClassOrdererContext context) {
    context.getClassDescriptors().sort(Comparator.comparing(it -> it.getTestClass().getName()));
    // That sort is stable.
    super.orderClasses(context);
  }
}
