package dev.fleetstream.cli.cluster;

import dev.fleetstream.cli.options.Names;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** The flags of `cluster add` that choose which credentials are stored. */
final class CredentialOptions {
  record ServiceAccount(String namespace, String name) {}

  @Option(
      names = "--account-namespace",
      paramLabel = "NAME",
      converter = Names.Namespace.class,
      description =
          "Make an account, in this namespace. Default: kube-system, or a new one if that is closed.")
  @Nullable String namespace;

  @Option(
      names = "--service-account",
      paramLabel = "NAMESPACE/NAME",
      converter = ServiceAccountName.class,
      description = "Store a token of this existing account, and grant it nothing.")
  @Nullable ServiceAccount existing;

  @Option(
      names = "--own-credentials",
      fallbackValue = "true",
      description = "Store the context's token although it does not say when it expires.")
  boolean own;

  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  boolean askForAccount() {
    return namespace != null || existing != null;
  }

  void check() {
    if (Stream.of(namespace, existing).filter(Objects::nonNull).count() + (own ? 1 : 0) > 1) {
      throw new ParameterException(
          command.commandLine(),
          "Give only one of --account-namespace, --service-account and --own-credentials.");
    }
  }

  static final class ServiceAccountName implements ITypeConverter<ServiceAccount> {
    @Override
    public ServiceAccount convert(String text) {
      String[] parts = text.split("/", -1);
      if (parts.length != 2 || !Names.isValid(parts[1])) {
        throw new TypeConversionException("\"" + text + "\" is not of the form NAMESPACE/NAME.");
      }
      return new ServiceAccount(new Names.Namespace().convert(parts[0]), parts[1]);
    }
  }
}
