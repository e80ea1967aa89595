package dev.fleetstream.sources;

import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** The objects at a path of a repository, and the commit that they were read from. */
public record Checkout(String commit, List<ObjectNode> objects) {}
