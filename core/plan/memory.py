"""How much memory a model takes, as pure functions of its header."""

from llmkit.core.plan.header import Header

BYTES_PER_VALUE = {
    "f32": 4.0, "f16": 2.0, "bf16": 2.0, "q8_0": 34 / 32, "q5_1": 24 / 32, "q5_0": 22 / 32, "q4_1": 20 / 32,
    "q4_0": 18 / 32, "iq4_nl": 18 / 32,
}  # fmt: skip
PROCESS_BYTES = 128 * 2**20


def head_sizes(header: Header) -> tuple[int, int]:
    default = header.number("embedding_length") // max(1, header.number("attention.head_count"))
    return header.number("attention.key_length", default), header.number("attention.value_length", default)


def kv_bytes_per_token(header: Header, type_k: str, type_v: str) -> int:
    key_size, value_size = head_sizes(header)
    head_bytes = key_size * BYTES_PER_VALUE[type_k] + value_size * BYTES_PER_VALUE[type_v]
    recurrent = _recurrent_layers(header)
    heads = sum(
        header.number("attention.head_count_kv", header.number("attention.head_count", layer=layer), layer)
        for layer in range(min(header.number("block_count"), len(header.tensors)))
        if str(layer) not in recurrent
    )
    return int(heads * head_bytes)


def state_bytes_per_sequence(header: Header) -> int:
    """The recurrent state of a hybrid model, which every sequence holds whatever its length."""
    inner, state = header.number("ssm.inner_size"), header.number("ssm.state_size")
    convolution = max(0, header.number("ssm.conv_kernel") - 1) * (inner + 2 * header.number("ssm.group_count") * state)
    return 4 * len(_recurrent_layers(header)) * (convolution + inner * state)


def compute_bytes(header: Header, ubatch: int, outputs: int) -> int:
    activations = ubatch * (3 * header.number("feed_forward_length") + 4 * header.number("embedding_length"))
    return 4 * (activations + 2 * outputs * header.vocabulary_size)


def _recurrent_layers(header: Header) -> set[str]:
    return {tensor.name.split(".")[1] for tensor in header.tensors if ".ssm_conv1d." in tensor.name}
