"""onnxruntime, as users run it."""

from ..description import Description, Optimizers

CPU = "CPUExecutionProvider"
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

_SCRIPT = """\
import onnxruntime as ort

settings = ort.SessionOptions()
level = {"none": "DISABLE_ALL", "basic": "ENABLE_BASIC", "extended": "ENABLE_EXTENDED", "all": "ENABLE_ALL"}
settings.graph_optimization_level = getattr(ort.GraphOptimizationLevel, "ORT_" + level[options.get("optimize", "all")])
provider, disabled = options.get("provider", "CPUExecutionProvider"), options.get("disable", "").split("+")
session = ort.InferenceSession(model.SerializeToString(), settings, [provider], disabled_optimizers=set(disabled))
got = session.run(None, inputs)
"""

DESCRIPTION = Description(
    adapter=f"{__name__}.adapter:Runtime",
    options=("provider", "provider.", "provider_library", "optimize", "disable", "custom_ops"),
    path_options=("custom_ops", "provider_library"),
    cached_only_with=(("provider", CPU),),  # other providers depend on drivers and devices
    distribution="onnxruntime",
    packages=("onnxruntime",),
    variables="ORT_|ALLOW_RELEASED_ONNX|MLAS_",
    environment=(("ORT_DISABLE_TELEMETRY", "1"),),
    optimizers=Optimizers("optimize", ("none", "basic", "extended", "all"), "disable", tuple(OPTIMIZERS)),
    script=_SCRIPT,
)
