"""Finds the onnxruntime optimizer that breaks a model."""

from collections.abc import Callable

from ..settings import RuntimeSpec

LEVELS = ("basic", "extended", "all")
# The binding does not list them, its log does not name the rewrite rules, and it ignores unknown names.
OPTIMIZERS = """
    CastChainElimination CastElimination ClipQuantRewrite ConvAddFusion ConvBNFusion ConvMulFusion DivMulFusion
    EliminateDropout EliminateIdentity EliminateSlice ExpandElimination FuseReluClip GemmSumFusion
    GemmTransposeFusion LabelEncoderFusion MatMul_BatchNormalization_Fusion NoopElimination NotWhereFusion
    Pad_Fusion PreShapeNodeElimination ReluQuantRewrite UnsqueezeElimination
    AttentionFusion Avx2WeightS8ToU8Transformer BiasDropoutFusion BiasGeluFusion BiasSkipLayerNormFusion
    BiasSoftmaxFusion ConvActivationFusion ConvAddActivationFusion DQMatMulNBitsFusion DoubleQDQPairsRemover
    DynamicQuantizeMatMulFusion EmbedLayerNormFusion FastGeluFusion FuseFp16InitializerToFp32NodeTransformer
    GatherSliceToSplitFusion GatherToSliceFusion GeluFusion GeluFusionL1 GeluFusionL2 GemmActivationFusion
    GroupQueryAttentionFusion GroupQueryAttentionPreNormFusion LayerNormFusion LayerNormFusionL1 LayerNormFusionL2
    MatMulActivationFusion MatMulAddFusion MatMulIntegerToFloatFusion MatMulNBitsFusion MatMulScaleFusion
    MatmulTransposeFusion NchwcTransformer NhwcTransformer QDQFinalCleanupTransformer QDQPropagationTransformer
    QDQS8ToU8Transformer QDQSelectorActionTransformer QuickGeluFusion ReshapeFusion SimplifiedLayerNormFusion
    SkipLayerNormFusion SliceConcatToSpaceToDepthFusion SwiGluFusion TransposeOptimizer
    TransposeOptimizer_CPUExecutionProvider WeightBiasQuantization WhereDummyDq
    CommonSubexpressionElimination ConstantFolding ConstantSharing
""".split()  # noqa: SIM905


def unoptimized(spec: RuntimeSpec) -> RuntimeSpec | None:
    """The same runtime with its optimizations off, where it has that switch and it is not off already."""
    has_switch = spec.name == "onnxruntime" and dict(spec.options).get("optimize") != "none"
    return spec.having(optimize="none") if has_switch else None


def blame(spec: RuntimeSpec, works: Callable[[RuntimeSpec], bool]) -> tuple[list[str], str]:
    """The fewest optimizers that must be off for the model to work; failing that, the first level that breaks it."""
    already = dict(spec.options).get("disable", "")

    def works_without(names: list[str]) -> bool:
        return works(spec.having(disable="+".join([already, *names])))

    if not works_without(OPTIMIZERS):
        return [], next((level for level in LEVELS if not works(spec.having(optimize=level))), LEVELS[-1])
    needed: list[str] = []
    candidates = OPTIMIZERS
    while candidates and not (needed and works_without(needed)):
        # The last of the shortest prefix that works is needed. General passes come last in the list, since
        # turning one off can hide a fusion's fault by never giving it its pattern.
        low, high = 0, len(candidates)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if works_without(needed + candidates[:middle]) else (middle, high)
        needed.append(candidates[high - 1])
        candidates = candidates[: high - 1]
    return sorted(needed), ""
