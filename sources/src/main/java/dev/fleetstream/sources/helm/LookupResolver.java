package dev.fleetstream.sources.helm;

import dev.fleetstream.schemas.FleetstreamException;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/**
 * Answers a chart's calls of lookup. If it cannot, it throws a FleetstreamException, and the render
 * fails with that.
 */
public interface LookupResolver {
  /** For a render that is for no particular cluster. */
  LookupResolver NONE =
      new LookupResolver() {
        @Override
        public Optional<ObjectNode> resources(String apiVersion) {
          throw refusal();
        }

        @Override
        public List<ObjectNode> read(
            String apiVersion, String resource, String namespace, String name) {
          throw refusal();
        }

        private FleetstreamException refusal() {
          return new FleetstreamException(
              "the chart calls lookup in a template that it puts together itself. Spell out the call.");
        }
      };

  /** The APIResourceList of an API version; empty if it is not served. */
  Optional<ObjectNode> resources(String apiVersion);

  /** An empty namespace or name stands for all. */
  List<ObjectNode> read(String apiVersion, String resource, String namespace, String name);
}
