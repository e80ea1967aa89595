package dev.fleetstream.schemas.template;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HelmTemplatesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "{{ randAlphaNum 5 }}",
        "{{- $s := (lookup \"v1\" \"Secret\" $ns $name) -}}",
        "{{ 5\n| randNumeric }}",
        "{{ now | date \"2006\" }}",
        "{{ genCAWithKey \"x\" 1 $key }}",
        "{{ if $.Release.IsUpgrade }}",
        "{{ index .Release \"Revision\" }}",
        "{{ toYaml .Release }}",
        "{{ tpl \"{{ uuidv4 }}\" . }}"
      })
  void theseMayDifferBetweenClusters(String template) {
    assertThat(HelmTemplates.dependsOnCluster(template)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a DNS lookup, from now on {{ .Release.Name }}",
        "{{/* no lookup here */}}",
        "{{ .Values.lookup }} {{ $now }}",
        "{{ dict \"Release\" .Release }}",
        "{{ .Values.revisionHistoryLimit }}",
        "{{ lookup"
      })
  void theseDoNot(String template) {
    assertThat(HelmTemplates.dependsOnCluster(template)).isFalse();
  }

  @Test
  void anApiIsNamedOnlyByALiteral() {
    assertThat(
            HelmTemplates.readsUnnamedApis(
                "APIVersions lists them {{ .Capabilities.APIVersions.Has \"batch/v1\" }}"))
        .isFalse();
    assertThat(
            List.of(
                "{{ .Capabilities.APIVersions.Has $api }}",
                "{{ range .Capabilities.APIVersions }}",
                "{{ .Capabilities | toJson }}"))
        .allMatch(HelmTemplates::readsUnnamedApis);
  }
}
