package dev.fleetstream.decide.cel;

import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.values.CelByteString;
import dev.cel.runtime.CelEvaluationListener;
import dev.fleetstream.schemas.Limits;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Bounds the time and memory of one evaluation. CEL counts only the iterations of its loops, and a
 * few calls can build gigabytes without any. A call is charged when its last argument is known,
 * before it runs. No clock is involved, so a replay stops at the same step.
 */
final class CostLimiter implements CelEvaluationListener {
  private static final Set<String> INPUTS = Set.of("params", "cluster", "plugin", "object");

  /** These pass an operand on without reading it. */
  private static final Set<String> FREE =
      Set.of("_?_:_", "_&&_", "_||_", "hasValue", "value", "or", "orValue");

  /** These read a text, but not the items of a list or map. */
  private static final Set<String> SHALLOW = Set.of("size", "_[_]", "_[?_]", "_?._");

  /** An Error, because CEL's logical operators swallow any Exception and carry on. */
  static final class Exceeded extends Error {
    private static final long serialVersionUID = 1;

    Exceeded(String reason) {
      super(reason, null, false, false);
    }
  }

  private final Calls calls;
  private final Map<Long, Object> operands = new HashMap<>();
  private long steps;

  CostLimiter(Calls calls) {
    this.calls = calls;
  }

  @Override
  public void callback(CelExpr expr, Object value) {
    spend(1);
    if (isChargedBySize(expr, value)) {
      chargeBySize(value, 0);
    }
    Calls.Call call = calls.takingOperand(expr.id());
    if (call != null && !FREE.contains(call.function())) {
      operands.put(expr.id(), value);
      if (call.lastComputed() == expr.id()) {
        charge(call);
      }
    }
  }

  /**
   * A literal can hold one value many times over. And CEL goes through all of a list or map each
   * time it takes one from an input, a field, an index or an optional.
   */
  private static boolean isChargedBySize(CelExpr expr, Object value) {
    if (!(value instanceof Collection || value instanceof Map)) {
      return value instanceof Optional;
    }
    return switch (expr.getKind()) {
      case LIST, MAP, SELECT -> true;
      case IDENT -> INPUTS.contains(expr.ident().name());
      case CALL -> expr.call().function().equals("_[_]");
      default -> false;
    };
  }

  /**
   * Charges for the constants alone, because CEL compiles constant patterns along with a program.
   */
  void chargeConstants() {
    calls.all().forEach(this::charge);
  }

  private void charge(Calls.Call call) {
    List<Object> values = call.operands().stream().map(this::valueOf).toList();
    boolean shallow =
        SHALLOW.contains(call.function())
            || (call.function().equals("@in") && values.get(1) instanceof Map);
    long[] weights = new long[values.size()];
    for (int i = 0; i < weights.length; i++) {
      long before = steps;
      if (!shallow || values.get(i) instanceof String) {
        chargeBySize(values.get(i), 0);
      }
      weights[i] = steps - before;
    }
    spend(new CallCost(values, weights).of(call.function()));
  }

  private Object valueOf(CelExpr operand) {
    return operand.constantOrDefault().getKind() == CelConstant.Kind.STRING_VALUE
        ? operand.constant().stringValue()
        : operands.getOrDefault(operand.id(), "");
  }

  private void chargeBySize(Object value, int depth) {
    if (depth > Limits.NESTING) {
      throw new Exceeded("a value is nested deeper than the limit of " + Limits.NESTING);
    }
    spend(1);
    if (value instanceof String text) {
      spendOnText(text.length());
    } else if (value instanceof CelByteString bytes) {
      spendOnText(bytes.size());
    } else if (value instanceof Map<?, ?> map) {
      chargeBySize(map.keySet(), depth);
      chargeBySize(map.values(), depth);
    } else if (value instanceof Collection<?> items) {
      items.forEach(item -> chargeBySize(item, depth + 1));
    } else if (value instanceof Optional<?> optional) {
      optional.ifPresent(item -> chargeBySize(item, depth + 1));
    }
  }

  private void spendOnText(int length) {
    if (length > Limits.OBJECT_BYTES) {
      throw new Exceeded("a value is larger than the limit of 3 MiB for an object");
    }
    spend(length / CallCost.CHARACTERS_PER_STEP);
  }

  private void spend(long more) {
    if (more > Limits.EXPRESSION_STEPS - steps) {
      throw new Exceeded(
          "it takes more than the limit of %s steps. Use less data, or cel.bind what a loop reads"
              .formatted(Limits.EXPRESSION_STEPS));
    }
    steps += more;
  }
}
