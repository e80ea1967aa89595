package dev.fleetstream.acceptance;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.lang.syntax.elements.ClassesShould;
import java.io.File;
import java.time.Clock;
import java.util.Date;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .withImportOption(location -> !location.contains("-tests.jar"))
          .importPackages("dev.fleetstream");
  static final List<String> SERVICES =
      List.of(
          "dev.fleetstream.eventsource..",
          "dev.fleetstream.reconciler..",
          "dev.fleetstream.applier..");

  private static ClassesShould noDecidingClassShould() {
    return noClasses().that().resideInAPackage("dev.fleetstream.decide..").should();
  }

  @Test
  void theThreeServicesKnowNothingOfEachOther() {
    for (String service : SERVICES) {
      String[] others =
          SERVICES.stream().filter(other -> !other.equals(service)).toArray(String[]::new);
      noClasses()
          .that()
          .resideInAPackage(service)
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(others)
          .check(PRODUCT);
    }
  }

  @Test
  void theReconcilerCannotReachAClusterOrOpenASecret() {
    noClasses()
        .that()
        .resideInAnyPackage("dev.fleetstream.reconciler..", "dev.fleetstream.decide..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "dev.fleetstream.access..", "io.fabric8.kubernetes..", "com.google.crypto..")
        .check(PRODUCT);
  }

  @Test
  void decidingUsesNoClientNoFileNoThreadAndNoLog() {
    noDecidingClassShould()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "org.apache.kafka..",
            "java.net..",
            "java.nio.file..",
            "java.nio.channels..",
            "java.util.concurrent..",
            "org.slf4j..",
            "io.micrometer..",
            "dev.fleetstream.reconciler..")
        .check(PRODUCT);
  }

  @Test
  void decidingReadsNoClockAndNoRandomNumber() {
    noDecidingClassShould()
        .dependOnClassesThat(
            JavaClass.Predicates.belongToAnyOf(
                    System.class, Thread.class, File.class, Clock.class, Date.class, UUID.class)
                .or(JavaClass.Predicates.assignableTo(RandomGenerator.class)))
        .check(PRODUCT);
    noDecidingClassShould()
        .callMethodWhere(
            DescribedPredicate.describe(
                "now() or random()",
                call ->
                    call.getTargetOwner().getPackageName().startsWith("java.")
                        && Set.of("now", "random").contains(call.getName())))
        .check(PRODUCT);
  }
}
