package dev.fleetstream.acceptance;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static dev.fleetstream.acceptance.ArchitectureTest.PRODUCT;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The shape that docs/architecture.md describes: packages, layers, and who changes each record. */
class StructureTest {
  private static final String STATE = "dev.fleetstream.avro.state";

  /** The lowest first, here and below. */
  private static final String RECONCILE_LAYERS =
      "state.claims state.tables state.audit state.cluster state.lifecycle compose state.prune state.inventory state.targets judge helm render intake dispatch report";

  private static final String PLACEMENT_LAYERS =
      "store hub clusters plugins bindings selection content holds rollout restore assign status handlers";

  /** The fields that hold a whole record of another package, which alone sets them. */
  private static final Set<String> NESTED =
      Set.of("TrackedObject.setComposed", "Installation.setPruning", "Installation.setReported");

  @Test
  void packagesFormNoCycle() {
    slices().matching("dev.fleetstream.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void noMoreThanFiveClassesFormACycle() {
    MutableGraph<String> uses = GraphBuilder.directed().allowsSelfLoops(true).build();
    for (JavaClass type : PRODUCT) {
      type.getDirectDependenciesFromSelf().stream()
          .map(dependency -> dependency.getTargetClass().getBaseComponentType())
          // A cycle stays within one package, by the rule above.
          .filter(
              target ->
                  isWrittenByHand(type) && target.getPackageName().equals(type.getPackageName()))
          .forEach(target -> uses.putEdge(fileOf(type), fileOf(target)));
    }
    assertThat(
            uses.nodes().stream()
                .map(
                    file ->
                        Graphs.reachableNodes(uses, file).stream()
                            .filter(Graphs.reachableNodes(Graphs.transpose(uses), file)::contains)
                            .sorted()
                            .toList())
                .distinct()
                .filter(cycle -> cycle.size() > 5))
        .isEmpty();
  }

  @Test
  void noPackageHasMoreThanTwentyFiles() {
    assertThat(
            crowded(
                files().filter(StructureTest::isWrittenByHand),
                JavaClass::getPackageName,
                JavaClass::getSimpleName,
                20))
        .isEmpty();
  }

  @Test
  void noTwoClassesShareAName() {
    assertThat(crowded(files(), JavaClass::getSimpleName, JavaClass::getPackageName, 1)).isEmpty();
  }

  @Test
  void eachPackageOfADeciderUsesOnlyLowerOnes() {
    checkLayers("dev.fleetstream.decide.reconcile", RECONCILE_LAYERS);
    checkLayers("dev.fleetstream.decide.placement", PLACEMENT_LAYERS);
  }

  @Test
  void theDecidersKnowNothingOfEachOther() {
    slices()
        .matching("dev.fleetstream.decide.(reconcile|placement)..")
        .should()
        .notDependOnEachOther()
        .check(PRODUCT);
  }

  @Test
  void onePackageChangesEachStoredRecord() {
    assertThat(
            crowded(
                PRODUCT.stream()
                    .filter(StructureTest::isWrittenByHand)
                    .flatMap(type -> type.getAccessesFromSelf().stream())
                    .filter(
                        access ->
                            access.getTargetOwner().getPackageName().equals(STATE)
                                && access.getTargetOwner().isTopLevelClass()
                                && access.getName().startsWith("set"))
                    // Each counter is of this type, and has a key of its own.
                    .filter(access -> !access.getTargetOwner().getSimpleName().equals("Count")),
                StructureTest::recordOf,
                access -> access.getOriginOwner().getPackageName(),
                1))
        .isEmpty();
  }

  @Test
  void onlyTheDecidersKnowTheirStoredRecords() {
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.fleetstream.decide..", STATE)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(STATE)
        .check(PRODUCT);
  }

  @Test
  void historyDecidesOnlyInReplayAndWhatIf() {
    noClasses()
        .that()
        .resideInAPackage("dev.fleetstream.history..")
        .and()
        .resideOutsideOfPackages("..history.replay..", "..history.whatif..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.fleetstream.decide..")
        .check(PRODUCT);
  }

  @Test
  void onlyTheCommandsThatRunServicesKnowThem() {
    noClasses()
        .that()
        .resideInAPackage("dev.fleetstream.cli..")
        .and()
        .resideOutsideOfPackage("..cli.run..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(ArchitectureTest.SERVICES.toArray(String[]::new))
        .check(PRODUCT);
  }

  @Test
  void theClassesThatTheArchitectureNamesExist() throws IOException {
    Set<String> known = PRODUCT.stream().map(JavaClass::getSimpleName).collect(toSet());
    String page = Files.readString(Path.of("..", "docs", "architecture.md"));
    assertThat(
            Pattern.compile("`((?:[A-Z][a-z]+){2,})[`.]")
                .matcher(page)
                .results()
                .map(name -> name.group(1))
                .filter(name -> !name.endsWith("Test")))
        .isNotEmpty()
        .allMatch(known::contains);
  }

  private static void checkLayers(String root, String names) {
    List<String> layers =
        Stream.concat(Stream.of(names.split(" ")).map(name -> root + "." + name), Stream.of(root))
            .toList();
    assertThat(
            files().map(JavaClass::getPackageName).filter(name -> name.startsWith(root)).distinct())
        .containsExactlyInAnyOrderElementsOf(layers);
    for (int i = 1; i < layers.size(); i++) {
      noClasses()
          .that()
          .resideInAPackage(layers.get(i - 1))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(layers.subList(i, layers.size()).toArray(String[]::new))
          .check(PRODUCT);
    }
  }

  /** The groups that have more distinct members than the limit. */
  private static <T> Map<String, Set<String>> crowded(
      Stream<T> items, Function<T, String> group, Function<T, String> member, int limit) {
    Map<String, Set<String>> groups =
        items.collect(groupingBy(group, TreeMap::new, mapping(member, toSet())));
    groups.values().removeIf(members -> members.size() <= limit);
    return groups;
  }

  private static String recordOf(JavaAccess<?> setter) {
    String record = setter.getTargetOwner().getSimpleName();
    String field = record + "." + setter.getName();
    return NESTED.contains(field) ? field : record;
  }

  private static Stream<JavaClass> files() {
    return PRODUCT.stream()
        .filter(type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"));
  }

  private static boolean isWrittenByHand(JavaClass type) {
    return !type.getPackageName().startsWith("dev.fleetstream.avro");
  }

  private static String fileOf(JavaClass type) {
    return type.getName().replaceFirst("\\$.*", "");
  }
}
