"""Which type parameter is an operator's data, for reports whose cells do not say."""

from .model import CaseReport

# Elsewhere it is T.
_OPERATORS = {
    "O": "OptionalGetElement OptionalHasElement",
    "T1": """
        AffineGrid Attention Bernoulli BitCast Cast CastLike CategoryMapper ConvInteger DFT DequantizeLinear
        DynamicQuantizeLinear EyeLike FeatureVectorizer FlexAttention Gradient GridSample ImageDecoder IsInf IsNaN
        LabelEncoder LinearClassifier MatMulInteger MaxUnpool Multinomial QLinearConv QLinearMatMul QuantizeLinear
        RandomNormalLike RandomUniformLike RegexFullMatch Resize RoiAlign STFT SVMClassifier StringSplit
        TreeEnsembleClassifier
    """,
    "T2": "BlackmanWindow ConstantOfShape HammingWindow HannWindow",
    "T3": "Adagrad Adam MelWeightMatrix Momentum OneHot",
    "TStorage": "Unpack",
    "V": "Identity If Loop Optional Scan",
}


def answers_for_type(case: CaseReport) -> bool:
    """Whether a matrix case is the one that answers for its operator in its type."""
    assert case.cell is not None
    if case.cell.is_data is not None:
        return case.cell.is_data
    return case.cell.parameter == "T" or case.op in _OPERATORS.get(case.cell.parameter, "").split()
