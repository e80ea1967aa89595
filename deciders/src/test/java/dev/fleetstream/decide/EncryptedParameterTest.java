package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class EncryptedParameterTest {
  @Test
  void ciphertextInAClustersParametersFailsThatClusterAlone() {
    Simulation fleet = new Simulation(1);
    ModelCluster east =
        fleet.cluster(
            "east",
            "{}",
            "[{name: p, parameters: {k: 'ENC[AES256_GCM,data:YQ==,iv:Yg==,tag:Yw==,type:str]'}}]");
    ModelCluster west = fleet.cluster("west", "{}");

    fleet.plugin("p", Yamls.configMaps("${{ params.k }}", "a") + "parameters: {k: plain}");
    fleet.settle();

    assertThat(fleet.state("east", "p"))
        .startsWith("Failed")
        .contains("data.k is encrypted with SOPS");
    assertThat(east.writes).isEmpty();
    assertThat(west.value("a")).isEqualTo("plain");
  }
}
