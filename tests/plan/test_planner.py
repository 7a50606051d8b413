import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import gguf
import pytest
from hypothesis import given
from hypothesis import strategies as st

import llmkit
from llmkit import EngineOptions, ModelError, Settings
from llmkit.core.machine import probe
from llmkit.core.machine.gpus import Gpu, apple_gpu
from llmkit.core.machine.probe import Machine
from llmkit.core.machine.volume import Volume
from llmkit.core.plan import speed
from llmkit.core.plan.advice import adjustments
from llmkit.core.plan.embedding import plan_embedding
from llmkit.core.plan.footprint import Workload
from llmkit.core.plan.header import Header, SkippedArray, Tensor, parse_header, read_header
from llmkit.core.plan.memory import Shape
from llmkit.core.plan.planner import Planner
from support import tiny

GIB = 2**30
NUMBERS = {"context_length": 262144, "block_count": 32, "embedding_length": 4096, "feed_forward_length": 14336}
NUMBERS |= {"attention.head_count": 32, "attention.head_count_kv": 8}
LARGE = Shape.of(
    Header(
        {"general.architecture": "x", "tokenizer.ggml.tokens": SkippedArray(128000)}
        | {f"x.{k}": v for k, v in NUMBERS.items()},
        [
            Tensor(name, (1,), 2, GIB // 8)
            for name in ["token_embd.weight", "output.weight", *(f"blk.{n}.attn_k.weight" for n in range(32))]
        ],
    )
)


def planner(ram_gib, vram_gib=0, volume=None, draft=None, **options):
    gpus = (Gpu("card", "cuda", int(vram_gib * GIB), int(vram_gib * GIB), usable=True),) * bool(vram_gib)
    machine = Machine(16, int(ram_gib * GIB), features=("avx2",), gpus=gpus, volume=volume)
    return Planner(Workload(LARGE, draft), machine, EngineOptions(**options), Settings())


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("speed", (65536, 2048, 512)), ("balanced", (65536, 1024, 256)), ("quality", (65536, 512, 128))],
)
def test_the_mode_sets_the_batches_and_the_context_has_a_ceiling(mode, expected):
    params = planner(256, mode=mode).decide()
    assert (params.ctx_size, params.n_batch, params.n_ubatch, params.max_ctx_size) == (*expected, 262144)


@given(st.floats(0.5, 40), st.sampled_from([0, 1, 3, 6, 24]), st.sampled_from([None, 600, 200_000]))
def test_a_plan_always_fits_and_says_what_it_lowered(ram, vram, ctx):
    subject = planner(ram, vram, ctx=ctx)
    if not (params := subject.decide()):
        assert subject.ram_needed(subject.least) > subject.ram_budget
        return
    for size in (params.ctx_size, params.max_ctx_size):
        used = subject.footprint(replace(params, ctx_size=size, repack=size <= params.max_repacked_ctx_size))
        assert used.ram.total() <= subject.ram_budget and used.vram.total() <= 0.9 * vram * GIB
    assert params.ctx_size == ctx or (params.ctx_size >= 512 and params.ctx_size.bit_count() == 1)
    assert [warning.field for warning in adjustments(subject, params)] == ["ctx_size"] * (
        ctx not in (None, params.ctx_size)
    )


def test_as_many_layers_as_fit_go_to_the_gpu_and_the_draft_gets_the_rest():
    partial = planner(32, 3)
    params = partial.decide()
    assert 0 < params.gpu_layers < 33 and params.threads == 16
    assert partial.footprint(replace(params, gpu_layers=params.gpu_layers + 1)).vram.total() > 0.9 * 3 * GIB
    whole = planner(32, 8, draft=LARGE).decide()
    assert (whole.gpu_layers, whole.threads, whole.draft_tokens) == (33, 4, 3) and 0 < whole.draft_gpu_layers < 33


@pytest.mark.parametrize(
    ("ram", "volume", "runs"),
    [
        (3, Volume(50 * GIB, True), True),
        (3, Volume(50 * GIB, False), False),
        (3, Volume(50 * GIB, None), False),
        (3, Volume(5 * GIB, True), False),
        (0.3, Volume(50 * GIB, True), False),
    ],
)
def test_only_weights_may_exceed_ram_and_only_on_an_ssd(ram, volume, runs):
    subject = planner(ram, volume=volume)
    params = subject.decide()
    assert bool(params) == runs
    assert not runs or [warning.field for warning in adjustments(subject, params)] == ["ram_budget"]


ORACLE = """
import sys, llmkit
from llmkit.core.native.library import llama
show = llama.llama_log_callback(lambda level, text, _: print(text.decode(errors="replace"), end=""))
llama.llama_log_set(show, None)
with llmkit.Engine(sys.argv[1], llmkit.EngineOptions(ctx=4096, parallel=100, cache_type_k=sys.argv[2])) as engine:
    engine.generate("x" * 4000, raw=True, sampling=llmkit.Sampling(max_tokens=1))
"""


@pytest.mark.parametrize(("name", "cache_type"), [*((name, "f16") for name in tiny.ARCHITECTURES), ("llama", "q8_0")])
def test_the_cache_sizes_equal_llama_cpps_own(tiny_models, name, cache_type):
    log = subprocess.run(
        [sys.executable, "-c", ORACLE, tiny_models[name], cache_type], capture_output=True, text=True, check=True
    ).stdout
    subject = replace(
        planner(8, ctx=4096, parallel=100, cache_type_k=cache_type),
        workload=Workload(Shape.of(read_header(tiny_models[name]))),
    )
    used = subject.footprint(subject.decide())
    for part, source in (("kv_cache", "llama_kv_cache"), ("state", "llama_memory_recurrent")):
        logged = sum(map(float, re.findall(rf"{source}: size = +([\d.]+) MiB", log)))
        assert used.total(part) / 2**20 == pytest.approx(logged, abs=0.011)
    assert used.total("kv_cache")


def test_a_token_reads_only_the_experts_that_it_uses(tiny_models):
    layer = Shape.of(read_header(tiny_models["qwen3moe"])).layers[0]
    assert layer.weight_bytes - layer.read_bytes == 6 * 3 * tiny.WIDTH * tiny.HIDDEN * 4


@pytest.mark.parametrize("odd_token", ["plain", "tokenizer.ggml.merges", "x" * 300, "\0" * 9, ""])
def test_the_header_agrees_with_the_gguf_library(odd_token, monkeypatch):
    monkeypatch.setattr(tiny, "TAGS", [odd_token])
    model = tiny.write_model(Path("m.gguf"), spare_tokens=2000)
    header, oracle = read_header(model), gguf.GGUFReader(model)
    assert {t.name: t.size_bytes for t in header.tensors} == {t.name: t.n_bytes for t in oracle.tensors}
    assert header.vocabulary_size == len(oracle.fields["tokenizer.ggml.tokens"].data)


def test_the_plan_is_what_the_engine_uses(tiny_models):
    for model in tiny_models.values():
        with llmkit.Engine(model, EngineOptions(mode="speed")) as engine:
            assert engine.params == llmkit.plan(model, EngineOptions(mode="speed")).params


@pytest.mark.parametrize("start", [b"", b"GG", b"GGUF\x03"])
def test_a_file_shorter_than_its_stated_size_is_named(start):
    with pytest.raises(ModelError, match="cut short"):
        parse_header(lambda offset, size: start[offset : offset + size], 10**6, "model")


def qwen_9b():
    """The shape of Qwen3.5-9B at Q4_K_M, in which every fourth layer attends."""
    numbers = NUMBERS | {"feed_forward_length": 12288, "attention.head_count": 16, "attention.head_count_kv": 4}
    numbers |= {"attention.key_length": 256, "attention.value_length": 256}
    numbers |= {"ssm.conv_kernel": 4, "ssm.state_size": 128, "ssm.group_count": 16, "ssm.inner_size": 4096}
    metadata = {"general.architecture": "x", "tokenizer.ggml.tokens": SkippedArray(248320)}
    names = [f"blk.{n}.{'attn_k' if n % 4 == 3 else 'ssm_conv1d'}.weight" for n in range(32)]
    sizes = {"token_embd.weight": 572_000_000, "output.weight": 834_000_000} | dict.fromkeys(names, 133_500_000)
    tensors = [Tensor(name, (1,), 12, size) for name, size in sizes.items()]
    return Workload(Shape.of(Header(metadata | {f"x.{k}": v for k, v in numbers.items()}, tensors)))


@pytest.mark.parametrize(("ram", "vram"), [(32, 6), (32, 8), (32, 24), (8, 0)])
def test_a_hybrid_model_gives_up_sequences_before_layers_and_context(ram, vram):
    usual, single = (replace(planner(ram, vram, parallel=count), workload=qwen_9b()).decide() for count in (None, 1))
    assert (usual.gpu_layers, usual.ctx_size) == (single.gpu_layers, single.ctx_size)
    assert vram != 8 or (usual.gpu_layers, usual.ctx_size) == (33, 32768)
    assert vram != 24 or usual.parallel > 16


@pytest.mark.parametrize(
    ("vram", "expected"), [(24, "qwen3.8-27b"), (16, "qwen3.5-9b"), (6, "qwen3.5-4b"), (0.5, "qwen3.5-9b")]
)
def test_the_default_fits_the_gpu_whole_unless_that_is_tiny(monkeypatch, vram, expected):
    monkeypatch.setattr(speed, "memory_bandwidth", lambda machine, threads: 60e9)
    best = llmkit.rank_models(ram_mb=64 * 1024, vram_mb=int(vram * 1024))[0]
    assert best.name == expected and best.tokens_per_second_min >= 5


def test_a_mac_whose_memory_looks_full_runs_the_model_with_a_warning(monkeypatch):
    memory = SimpleNamespace(total=16 * GIB, available=3 * GIB, wired=2 * GIB)
    with monkeypatch.context() as patch:
        patch.setattr("psutil.virtual_memory", lambda: memory)
        patch.setattr(probe, "sys", SimpleNamespace(platform="darwin"))
        patch.setattr(probe.cgroup, "memory_room_bytes", lambda: None)
        mac = replace(probe.probe_machine(), gpus=(replace(apple_gpu(memory.total), usable=True),))
    subject = Planner(qwen_9b(), mac, EngineOptions(), Settings())
    params = subject.decide()
    assert params.gpu_layers == 33 and subject.footprint(params).vram.total() <= mac.gpus[0].free_bytes
    assert [warning.field for warning in adjustments(subject, params)] == ["idle_memory"]


@pytest.mark.parametrize(
    ("cpu", "gigabytes_a_second"),
    [
        ("Apple M1", 68),
        ("Apple M3 Pro", 150),
        ("Apple M4 Max", 410),
        ("Apple M2 Ultra", 800),
        ("Apple M2 Pro (Virtual)", 200),
        ("Apple M12 Pro", 307),
        ("AMD Ryzen 7 7840U w/ Radeon 780M Graphics", 55),
    ],
)
def test_a_gpu_that_shares_ram_reads_at_its_own_chips_speed(monkeypatch, cpu, gigabytes_a_second):
    monkeypatch.setattr(speed, "memory_bandwidth", lambda machine, threads: 55e9)
    machine = Machine(8, 64 * GIB, cpu=cpu, gpus=(replace(apple_gpu(64 * GIB), usable=True),))
    on_gpu = speed.tokens_per_second(machine, 1e9, layers=0, ram_bytes=0, vram_bytes=1e9)
    assert on_gpu == speed.tokens_per_second(machine, gigabytes_a_second * 1e9, layers=0, ram_bytes=1e9)


@pytest.mark.parametrize(
    ("flags", "repacks"),
    [("fp asimd evtstrm crc32 cpuid", False), ("fp asimd evtstrm aes crc32 atomics asimdhp cpuid asimddp", True)],
    ids=["Cortex-A72", "Cortex-A76"],
)
def test_an_arm_core_repacks_only_if_it_has_the_instructions_for_it(flags, repacks):
    machine = Machine(4, 32 * GIB, features=probe.parse_cpuinfo(f"Features\t: {flags}")[1])
    assert replace(planner(32), machine=machine).decide().repack == repacks


def test_a_hybrid_model_gets_a_full_batch_where_memory_allows_but_starts_small_on_a_cpu():
    on_cpu, on_gpu = (replace(planner(32, vram), workload=qwen_9b()).decide() for vram in (0, 24))
    assert (on_cpu.parallel, on_gpu.parallel) == (48, 64)
    assert on_cpu.first_slots < on_cpu.slots and on_gpu.first_slots == on_gpu.slots
    assert on_gpu.samples_in_graph and not on_cpu.samples_in_graph
    assert not replace(on_gpu, vocabulary_size=49_152).samples_in_graph


@pytest.mark.parametrize(
    ("workload", "features", "max_step"),
    [
        (Workload(LARGE), ("avx2",), None),
        (qwen_9b(), ("avx2",), 24),
        (qwen_9b(), ("avx2", "avx512"), 7),
        (qwen_9b(), ("neon", "dotprod"), None),
    ],
    ids=["Q4_0", "Q4_K on AVX2", "Q4_K on AVX-512", "Q4_K on Arm"],
)
def test_repacking_helps_large_steps_unless_x86_has_a_tiled_kernel(workload, features, max_step):
    params = replace(planner(32), workload=workload, machine=Machine(4, 32 * GIB, features=features)).decide()
    assert (params.repack, params.max_repacked_step) == (True, max_step)


@pytest.mark.parametrize(
    ("vram", "options", "layers"), [(8, {}, 7), (8, {"gpu_layers": 0}, 0), (0.4, {}, 0), (0, {}, 0)]
)
def test_the_embedder_takes_the_gpu_if_it_fits_there(minilm, vram, options, layers):
    subject = planner(32, vram, **options)
    params = plan_embedding(read_header(minilm), subject.machine, subject.options, subject.settings)
    assert (params.gpu_layers, params.batch_tokens) == (layers, 1024 if layers else 256)
