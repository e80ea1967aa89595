package dev.fleetstream.reconciler.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.wire.SchemaCatalog;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;

/** The headers that make an audit record a CloudEvent in Kafka's binary content mode. */
final class CloudEvents {
  private CloudEvents() {}

  static Headers headers(AuditRecord record) {
    Map<String, String> attributes = new LinkedHashMap<>();
    attributes.put("ce_specversion", "1.0");
    attributes.put("ce_id", record.getId());
    attributes.put("ce_source", "/fleetstream/clusters/" + record.getCluster());
    attributes.put(
        "ce_type", "dev.fleetstream.audit." + record.getAction().name().toLowerCase(Locale.ROOT));
    attributes.put("ce_time", record.getTime().toString());
    if (record.getObject() != null) {
      attributes.put("ce_subject", ObjectRefs.describe(record.getObject()));
    }
    // The media type cannot say that the registry's five bytes come first. This names their id.
    attributes.put(
        "ce_dataschema", "urn:fleetstream:schema:" + SchemaCatalog.idOf(record.getSchema()));
    attributes.put("content-type", "application/avro");
    Headers headers = new RecordHeaders();
    attributes.forEach((name, value) -> headers.add(name, value.getBytes(UTF_8)));
    return headers;
  }
}
