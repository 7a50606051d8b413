from llmkit import Engine, EngineOptions, ScoreRequest
from support.fake_backend import Counting, FakeBackend, finish, scheduler_with


def test_records_that_get_a_little_longer_do_not_double_the_pool():
    def pool(count):
        backend = FakeBackend(batch_tokens=1024)
        backend.batch_reads = 64
        sequences = [Counting([number] * (20 + number // 40), 4, context_size=4096) for number in range(count)]
        finish(scheduler_with(sequences, backend, parallel=48, ctx=4096))
        return backend.capacity

    assert pool(1000) <= 1.15 * pool(100)


def test_the_pieces_of_a_text_job_share_a_small_pool(tiny_model):
    events = []
    with Engine(tiny_model, EngineOptions(mode="quality", gpu_layers=0), on_diagnostic=events.append) as engine:
        requests = [ScoreRequest("Sort:", ["a"], examples="x", reply_start=f"{n} " * 100) for n in range(40)]
        tickets = list(map(engine.submit, requests))
        engine.run_all()
        assert max(event.details["cells"] for event in events if event.event == "grown") == 2048
        assert all(ticket.result() for ticket in tickets)
        assert engine.wait(engine.submit(ScoreRequest("Sort:", ["a"], examples="x", reply_start="y" * 3000)))


def test_a_text_jobs_limit_does_not_keep_a_larger_request_waiting():
    piece, large = Counting([1] * 1500, 50, context_size=8192), Counting([2] * 3000, 1, context_size=8192)
    piece.job_piece_tokens = 1550
    scheduler = scheduler_with([piece], FakeBackend(batch_tokens=4096), ctx=8192)
    scheduler.step()
    scheduler.add(large)
    scheduler.step()
    assert (piece.state, large.state) == ("running", "done")
