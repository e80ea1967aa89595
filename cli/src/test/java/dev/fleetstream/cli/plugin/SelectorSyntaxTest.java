package dev.fleetstream.cli.plugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class SelectorSyntaxTest {
  private static final Map<String, String> LABELS =
      Map.of("env", "prod", "example.com/region", "eu", "gpu", "");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          env=prod                                   | true
          env == prod , gpu=                         | true
          env=dev                                    | false
          env=dev,env=prod                           | false
          env=prod,env=dev                           | false
          env!=prod                                  | false
          tier!=edge                                 | true
          example.com/region in (us, eu),env in(prod) | true
          env notin (dev,prod)                       | false
          gpu,!tier                                  | true
          !gpu                                       | false
          tier                                       | false
          """)
  void aSelectorMeansWhatItMeansToKubectl(String text, boolean matches) {
    assertThat(new SelectorSyntax().convert(text).matches(LABELS)).isEqualTo(matches);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", " ", "a=b,", "=b", "a=b=c", "a in b", "a in (b", "a b", "a=-b", "a>1"})
  void aMalformedSelectorIsRefused(String text) {
    assertThatThrownBy(() -> new SelectorSyntax().convert(text))
        .isInstanceOf(TypeConversionException.class);
  }
}
