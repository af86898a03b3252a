"""Operators by how they round."""

# Their terms can cancel, which leaves an error that follows the inputs' size rather than the output's.
SUMS = frozenset((
    "Add", "AveragePool", "Conv", "ConvTranspose", "CumSum", "DFT", "Det", "Einsum", "FusedConv", "FusedGemm",
    "FusedMatMul", "Gemm", "GlobalAveragePool", "MatMul", "Mean", "ReduceMean", "ReduceSum", "STFT", "Sub", "Sum",
))  # fmt: skip
# They round to a grid, so that a value near a tie may land on either side.
QUANTIZERS = frozenset((
    "DynamicQuantizeLSTM", "DynamicQuantizeLinear", "DynamicQuantizeMatMul", "QGemm", "QLinearAdd", "QLinearConv",
    "QLinearConcat", "QLinearGlobalAveragePool", "QLinearLeakyRelu", "QLinearMatMul", "QLinearMul", "QLinearSigmoid",
    "QuantizeLinear",
))  # fmt: skip
# Those whose right result can be far from the oracle's, where a slight change of the inputs moves it as far.
SENSITIVE = SUMS | QUANTIZERS | {
    "BatchNormalization", "Cos", "GRU", "GroupNormalization", "InstanceNormalization", "LSTM", "LayerNormalization",
    "Loop", "RNN", "Scan", "Sin", "SkipLayerNormalization", "Tan",
}  # fmt: skip
# They choose, move or count values, and round none.
EXACT = frozenset((
    "Abs", "ArgMax", "Ceil", "Clip", "Compress", "Concat", "ConcatFromSequence", "Constant", "ConstantOfShape",
    "DepthToSpace", "Dropout", "Expand", "Flatten", "Floor", "Gather", "GatherElements", "GatherND", "GlobalMaxPool",
    "Identity", "If", "Max", "MaxPool", "Min", "Neg", "Pad", "ReduceMax", "ReduceMin", "Relu", "Reshape", "Round",
    "ScatterElements", "ScatterND", "SequenceAt", "SequenceConstruct", "SequenceInsert", "Sign", "Slice",
    "SpaceToDepth", "Split", "SplitToSequence", "Squeeze", "Tile", "TopK", "Transpose", "Trilu", "Unsqueeze", "Where",
))  # fmt: skip
# Runtimes approximate them to about 1e-7, however small the result is.
APPROXIMATED = frozenset((
    "BiasGelu", "Celu", "Elu", "Erf", "FastGelu", "Gelu", "Log", "LogSoftmax", "Mish", "QuickGelu", "Selu", "Sigmoid",
    "Softplus", "Swish", "Tanh",
))  # fmt: skip
# The values of their floats can decide the size of their results.
SIZED_BY_VALUES = frozenset(
    ("If", "Loop", "NonMaxSuppression", "NonZero", "Range", "Resize", "Scan", "Unique", "Upsample")
)
