package dev.fleetstream.peer;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapList;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/**
 * Keeps bundles of ConfigMaps on members: applies, heals and prunes. A bundle is a labelled
 * ConfigMap on the hub, whose data names its members and lists its objects.
 */
public final class BundleOperator implements Reconciler<ConfigMap> {
  private static final String OWNER = "bundle";

  private record Member(KubernetesClient client, InformerEventSource<ConfigMap, ConfigMap> cache) {}

  private final List<String> contexts;
  private final Map<String, Member> members = new HashMap<>();
  private final Executor threads = Executors.newCachedThreadPool();

  private BundleOperator(List<String> contexts) {
    this.contexts = contexts;
  }

  /** The arguments are contexts of KUBECONFIG: the hub's, and then the members'. */
  public static void main(String[] args) throws InterruptedException {
    Operator operator = new Operator(settings -> settings.withKubernetesClient(client(args[0])));
    operator.register(
        new BundleOperator(Arrays.asList(args).subList(1, args.length)),
        settings -> settings.withLabelSelector("role=bundle"));
    operator.start();
    Thread.currentThread().join();
  }

  private static KubernetesClient client(String context) {
    return new KubernetesClientBuilder().withConfig(Config.autoConfigure(context)).build();
  }

  @Override
  public List<EventSource<?, ConfigMap>> prepareEventSources(EventSourceContext<ConfigMap> hub) {
    for (String name : contexts) {
      KubernetesClient client = client(name);
      var watch =
          InformerEventSourceConfiguration.from(ConfigMap.class, ConfigMap.class)
              .withName(name)
              .withKubernetesClient(client)
              .withLabelSelector(OWNER)
              .withSecondaryToPrimaryMapper(
                  object ->
                      Set.of(
                          new ResourceID(object.getMetadata().getLabels().get(OWNER), "default")));
      members.put(name, new Member(client, new InformerEventSource<>(watch.build(), hub)));
    }
    return members.values().stream().<EventSource<?, ConfigMap>>map(Member::cache).toList();
  }

  @Override
  public UpdateControl<ConfigMap> reconcile(ConfigMap bundle, Context<ConfigMap> context) {
    List<ConfigMap> wanted =
        context
            .getClient()
            .getKubernetesSerialization()
            .unmarshal(bundle.getData().get("objects.json"), ConfigMapList.class)
            .getItems();
    wanted.forEach(
        object -> object.getMetadata().setLabels(Map.of(OWNER, bundle.getMetadata().getName())));
    Arrays.stream(requireNonNull(bundle.getData().get("members")).split(",", -1))
        .map(name -> requireNonNull(members.get(name)))
        .map(member -> CompletableFuture.runAsync(() -> converge(member, bundle, wanted), threads))
        .toList()
        .forEach(CompletableFuture::join);
    return UpdateControl.noUpdate();
  }

  private static void converge(Member member, ConfigMap bundle, List<ConfigMap> wanted) {
    Map<ResourceID, ConfigMap> live = new HashMap<>();
    member
        .cache()
        .getSecondaryResources(bundle)
        .forEach(object -> live.put(ResourceID.fromResource(object), object));
    for (ConfigMap object : wanted) {
      ConfigMap found = live.remove(ResourceID.fromResource(object));
      if (found == null || !found.getData().equals(object.getData())) {
        member
            .cache()
            .eventFilteringUpdateAndCacheResource(
                object,
                it ->
                    member
                        .client()
                        .resource(it)
                        .fieldManager("operator")
                        .forceConflicts()
                        .serverSideApply());
      }
    }
    live.values().forEach(unwanted -> member.client().resource(unwanted).delete());
  }
}
