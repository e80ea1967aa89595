package dev.fleetstream.sources.git;

import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/**
 * The objects at a path of a repository, the commit that they were read from, and what else went
 * into them.
 */
public record Checkout(String commit, List<ObjectNode> objects, RemoteInputs remote) {}
