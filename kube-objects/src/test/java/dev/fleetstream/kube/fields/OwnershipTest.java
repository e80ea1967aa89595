package dev.fleetstream.kube.fields;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

class OwnershipTest {
  private static final String OBJECT =
      """
      {"metadata": {"managedFields": [
         {"manager": "fleetstream", "operation": "Apply", "fieldsV1": {"f:spec": {"f:resources": {},
           "f:ports": {"k:{\\"port\\":80,\\"protocol\\":\\"TCP\\"}": {".": {}, "f:name": {}, "f:port": {}}}}}}]},
       "spec": {"resources": {}, "ports": [{"name": "http", "port": 80, "protocol": "TCP"}]}}
      """;

  private final ObjectNode before = Json.parseObject(OBJECT);
  private final ObjectNode after = Json.parseObject(OBJECT);

  private void writeAs(String manager, String time, String fields) {
    after
        .withArray("/metadata/managedFields")
        .addObject()
        .put("manager", manager)
        .put("operation", "Update")
        .put("time", time)
        .set("fieldsV1", Json.parse(fields));
  }

  @Test
  void whatOthersAddLeavesTheFingerprintAlone() {
    after.withArray("/spec/ports").insertObject(0).put("name", "dns").put("port", 53);
    after.withObject("/spec/resources").put("cpu", "1");
    after.putObject("status").put("ready", true);
    writeAs("autoscaler", "1", "{\"f:spec\": {\"f:resources\": {\"f:cpu\": {}}}}");

    assertThat(Ownership.fingerprint(after)).isEqualTo(Ownership.fingerprint(before)).isNotEmpty();
  }

  @Test
  void aChangedValueChangesIt() {
    ((ObjectNode) after.at("/spec/ports/0")).put("name", "web");

    assertThat(Ownership.fingerprint(after)).isNotEqualTo(Ownership.fingerprint(before));
  }

  @Test
  void aFieldThatWasTakenOverChangesIt() {
    ((ObjectNode) after.at("/metadata/managedFields/0/fieldsV1/f:spec")).remove("f:resources");

    assertThat(Ownership.fingerprint(after)).isNotEqualTo(Ownership.fingerprint(before));
  }

  @Test
  void theWriterIsTheManagerWhoseEntryIsNew() {
    writeAs("earlier", "9", "{\"f:a\": {}}");
    ObjectNode between = after.deepCopy();
    writeAs("kubectl-edit", "1", "{\"f:b\": {}}");

    assertThat(Ownership.changedBy(between, after)).contains("kubectl-edit");
    assertThat(Ownership.changedBy(after, after)).isEmpty();
  }
}
