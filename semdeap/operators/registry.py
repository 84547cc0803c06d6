"""The built-in operators, by the names that setups and toolbox entries use."""

from semdeap.operators import hoist_point, linearized, similarity, standard, tuning
from semdeap.operators.backpropagation import best_context, rdo, simplification
from semdeap.operators.base import Operator
from semdeap.operators.geometric import agx, exact, klx, lgx, slim
from semdeap.operators.resubstitution import gdo
from semdeap.operators.shared_settings import DEPTH_KEYS, GROW_KEYS

OPERATORS: dict[str, Operator] = {
    "X": standard.X,
    "M": standard.M,
    "REP": standard.REP,
    "HOIST": hoist_point.HOIST,
    "POINT": hoist_point.POINT,
    "SSC": similarity.SSC,
    "SASES": similarity.SASES,
    "SAC": similarity.SAC,
    "SDC": similarity.SDC,
    "SSM": similarity.SSM,
    "SAM": similarity.SAM,
    "SDM": similarity.SDM,
    "RDO": rdo.RDO,
    "SDO": best_context.SDO,
    "CSDO": best_context.CSDO,
    "EDO": best_context.EDO,
    "CEDO": best_context.CEDO,
    "GDO": gdo.GDO,
    "SGX": exact.SGX,
    "SGM": exact.SGM,
    "INFLATE": slim.INFLATE,
    "DEFLATE": slim.DEFLATE,
    "AGX": agx.AGX,
    "LGX": lgx.LGX,
    "KLX": klx.KLX,
    "GPX": standard.GPX,
    "LDO": linearized.LDO,
    "TUNE": tuning.TUNE,
    "SIMP": simplification.SIMP,
}

# The record for a user's operator that is a Python function rather than a kernel.
PLUGIN_OPERATOR = Operator(
    kernel=None,
    parent_count=1,
    summary="a DEAP-style function",
    rule_keys=DEPTH_KEYS + GROW_KEYS,
)
