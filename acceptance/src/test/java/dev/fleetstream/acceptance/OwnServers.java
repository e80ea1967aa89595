package dev.fleetstream.acceptance;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;

/** The class does not use the shared {@link Fleet}, and runs in the {@link OwnServersSuite}. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Tag(OwnServers.TAG)
@interface OwnServers {
  String TAG = "own-servers";
}
