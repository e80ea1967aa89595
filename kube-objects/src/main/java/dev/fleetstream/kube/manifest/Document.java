package dev.fleetstream.kube.manifest;

import tools.jackson.databind.JsonNode;

/** One document of a stream. Its tree may hold the same node in several places. */
record Document(int line, JsonNode tree) {}
