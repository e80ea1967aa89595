package dev.fleetstream.decide.cel;

import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelMutableAst;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.ast.CelMutableExpr;
import dev.cel.common.ast.CelMutableExpr.CelMutableCall;
import dev.cel.common.navigation.CelNavigableMutableAst;
import dev.cel.common.navigation.CelNavigableMutableExpr;
import java.util.List;

/**
 * For {@code a.b[i]} CEL goes through all of {@code a.b}, but reports only the item. Written as
 * {@code dyn(a.b)[i]} it means the same, and the {@link CostLimiter} sees the list.
 */
final class IndexRewriter {
  private IndexRewriter() {}

  static CelAbstractSyntaxTree rewrite(CelAbstractSyntaxTree parsed) {
    CelMutableAst ast = CelMutableAst.fromCelAst(parsed);
    CelNavigableMutableExpr root = CelNavigableMutableAst.fromAst(ast).getRoot();
    List<CelMutableExpr> nodes = root.allNodes().map(CelNavigableMutableExpr::expr).toList();
    long id = nodes.stream().mapToLong(CelMutableExpr::id).max().orElseThrow();
    for (CelMutableExpr node : nodes) {
      if (isIndex(node)) {
        CelMutableExpr indexed = node.call().args().get(0);
        if (indexed.getKind() == Kind.SELECT || isIndex(indexed)) {
          node.call().setArg(0, CelMutableExpr.ofCall(++id, CelMutableCall.create("dyn", indexed)));
        }
      }
    }
    return ast.toParsedAst(true);
  }

  private static boolean isIndex(CelMutableExpr node) {
    return node.getKind() == Kind.CALL && node.call().function().equals("_[_]");
  }
}
