package dev.fleetstream.decide.cel;

import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.navigation.CelNavigableAst;
import dev.cel.common.navigation.CelNavigableExpr;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The calls in a checked expression, which a {@link CostLimiter} finds by their operands. */
final class Calls {
  /**
   * One call.
   *
   * @param operands its target and its arguments
   * @param lastComputed the id of the operand after which it runs. CEL does not report a constant
   *     that it has compiled into the call, such as a pattern.
   */
  record Call(String function, List<CelExpr> operands, long lastComputed) {}

  private final List<Call> all = new ArrayList<>();
  private final Map<Long, Call> byOperand = new HashMap<>();

  Calls(CelAbstractSyntaxTree ast) {
    nodes(ast, Kind.CALL).map(CelExpr::call).forEach(this::add);
  }

  static Stream<CelExpr> nodes(CelAbstractSyntaxTree ast, Kind kind) {
    return CelNavigableAst.fromAst(ast)
        .getRoot()
        .allNodes()
        .map(CelNavigableExpr::expr)
        .filter(expr -> expr.getKind() == kind);
  }

  List<Call> all() {
    return all;
  }

  @Nullable Call takingOperand(long id) {
    return byOperand.get(id);
  }

  private void add(CelExpr.CelCall node) {
    List<CelExpr> operands =
        Stream.concat(node.target().stream(), node.args().stream())
            .filter(operand -> !isAccumulator(operand))
            .toList();
    if (operands.isEmpty()) {
      return;
    }
    int last = operands.size() - 1;
    while (last > 0 && operands.get(last).getKind() == Kind.CONSTANT) {
      last--;
    }
    Call call = new Call(node.function(), operands, operands.get(last).id());
    all.add(call);
    operands.forEach(operand -> byOperand.put(operand.id(), call));
  }

  /** A loop appends to its result in place, and each item is charged as it is added. */
  private static boolean isAccumulator(CelExpr expr) {
    return expr.getKind() == Kind.IDENT && expr.ident().name().equals("@result");
  }
}
