package dev.fleetstream.decide.placement.assign;

import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.SecretValue;
import dev.fleetstream.avro.state.Revision;
import dev.fleetstream.decide.placement.content.RenderedRelease;
import dev.fleetstream.decide.placement.plugins.ParsedSpec;
import dev.fleetstream.decide.placement.selection.ParameterLayers;
import java.util.List;
import java.util.Map;

/**
 * A revision as one cluster is to have it.
 *
 * @param spec the revision's, with the controls of the latest
 * @param parts its own, and then those of its Helm releases
 */
public record AssignmentContent(
    Revision revision,
    ParsedSpec spec,
    ParameterLayers parameters,
    List<ContentPart> parts,
    Map<String, SecretValue> secrets,
    List<RenderedRelease> releases) {}
