"""Open language models on your own machine. See docs/api.md.

Names are imported on first use, so that `llmkit --help` does not pay for llama.cpp.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from llmkit.core.bench.benchmark import benchmark as benchmark
    from llmkit.core.bench.results import Benchmark as Benchmark
    from llmkit.core.bench.results import Measurement as Measurement
    from llmkit.core.chat.conversations import Conversation as Conversation
    from llmkit.core.chat.sampling import chat_sampling as chat_sampling
    from llmkit.core.cluster.cluster import Cluster as Cluster
    from llmkit.core.engine.asynchronous import AsyncEngine as AsyncEngine
    from llmkit.core.engine.engine import Engine as Engine
    from llmkit.core.engine.session import Session as Session
    from llmkit.core.engine.stream import Stream as Stream
    from llmkit.core.engine.ticket import Ticket as Ticket
    from llmkit.core.engine.vocabulary import load_tokenizer as load_tokenizer
    from llmkit.core.errors import DoesNotFitError as DoesNotFitError
    from llmkit.core.errors import IncompleteOutputError as IncompleteOutputError
    from llmkit.core.errors import InferenceError as InferenceError
    from llmkit.core.errors import InputError as InputError
    from llmkit.core.errors import InputTooLongError as InputTooLongError
    from llmkit.core.errors import LlmkitError as LlmkitError
    from llmkit.core.errors import ModelError as ModelError
    from llmkit.core.errors import UsageError as UsageError
    from llmkit.core.errors import WriteError as WriteError
    from llmkit.core.files import write_atomically as write_atomically
    from llmkit.core.jobs.choose import Choice as Choice
    from llmkit.core.jobs.choose import Choose as Choose
    from llmkit.core.jobs.cleanup import Cleaned as Cleaned
    from llmkit.core.jobs.cleanup import Cleanup as Cleanup
    from llmkit.core.jobs.decompose import Decompose as Decompose
    from llmkit.core.jobs.extract_tasks import ExtractTasks as ExtractTasks
    from llmkit.core.jobs.extract_tasks import Task as Task
    from llmkit.core.jobs.job import Job as Job
    from llmkit.core.jobs.journal import ResumableOutput as ResumableOutput
    from llmkit.core.jobs.run import Run as Run
    from llmkit.core.jobs.tags import Tagged as Tagged
    from llmkit.core.jobs.tags import Tags as Tags
    from llmkit.core.models.doctor import Check as Check
    from llmkit.core.models.doctor import doctor as doctor
    from llmkit.core.models.manage import default_model as default_model
    from llmkit.core.models.manage import find_model as find_model
    from llmkit.core.models.manage import list_models as list_models
    from llmkit.core.models.manage import model_names as model_names
    from llmkit.core.models.manage import remove_model as remove_model
    from llmkit.core.models.manage import set_default_model as set_default_model
    from llmkit.core.models.planning import Ranked as Ranked
    from llmkit.core.models.planning import plan as plan
    from llmkit.core.models.planning import rank_models as rank_models
    from llmkit.core.models.pull import locate as locate
    from llmkit.core.models.pull import pull as pull
    from llmkit.core.models.store import StoredModel as StoredModel
    from llmkit.core.native.tokenizer import Tokenizer as Tokenizer
    from llmkit.core.notes.survey import NoteResult as NoteResult
    from llmkit.core.notes.tagger import NoteTagger as NoteTagger
    from llmkit.core.notices import Diagnostic as Diagnostic
    from llmkit.core.notices import Progress as Progress
    from llmkit.core.plan.advice import Adjustment as Adjustment
    from llmkit.core.plan.advice import Advice as Advice
    from llmkit.core.plan.options import CacheType as CacheType
    from llmkit.core.plan.options import EngineOptions as EngineOptions
    from llmkit.core.plan.params import Params as Params
    from llmkit.core.plan.report import Estimate as Estimate
    from llmkit.core.plan.report import Plan as Plan
    from llmkit.core.plan.server import server_command as server_command
    from llmkit.core.request import Completion as Completion
    from llmkit.core.request import Message as Message
    from llmkit.core.request import Request as Request
    from llmkit.core.request import Score as Score
    from llmkit.core.request import ScoreRequest as ScoreRequest
    from llmkit.core.request import Tool as Tool
    from llmkit.core.request import ToolCall as ToolCall
    from llmkit.core.sampling import Sampling as Sampling
    from llmkit.core.settings import Mode as Mode
    from llmkit.core.settings import Settings as Settings
    from llmkit.core.settings import load_settings as load_settings
    from llmkit.core.speech.words import Removal as Removal
    from llmkit.core.text.decoding import MAX_INPUT_BYTES as MAX_INPUT_BYTES
    from llmkit.core.text.decoding import decode_lines as decode_lines
    from llmkit.core.text.decoding import decode_text as decode_text
    from llmkit.core.text.decoding import read_text as read_text
    from llmkit.core.text.document import Document as Document
    from llmkit.core.text.folders import find_documents as find_documents
    from llmkit.core.text.folders import read_document as read_document
    from llmkit.core.text.tag_names import read_vocabulary as read_vocabulary
    from llmkit.core.text.template import ChatTemplate as ChatTemplate

__version__ = "0.1.0"

_MODULES = {
    "bench.benchmark": "benchmark",
    "bench.results": "Benchmark Measurement",
    "chat.conversations": "Conversation",
    "chat.sampling": "chat_sampling",
    "cluster.cluster": "Cluster",
    "engine.asynchronous": "AsyncEngine",
    "engine.engine": "Engine",
    "engine.session": "Session",
    "engine.stream": "Stream",
    "engine.ticket": "Ticket",
    "engine.vocabulary": "load_tokenizer",
    "errors": "DoesNotFitError IncompleteOutputError InferenceError InputError InputTooLongError LlmkitError "
    "ModelError UsageError WriteError",
    "files": "write_atomically",
    "jobs.choose": "Choice Choose",
    "jobs.cleanup": "Cleaned Cleanup",
    "jobs.decompose": "Decompose",
    "jobs.extract_tasks": "ExtractTasks Task",
    "jobs.job": "Job",
    "jobs.journal": "ResumableOutput",
    "jobs.run": "Run",
    "jobs.tags": "Tagged Tags",
    "models.doctor": "Check doctor",
    "models.manage": "default_model find_model list_models model_names remove_model set_default_model",
    "models.planning": "Ranked plan rank_models",
    "models.pull": "locate pull",
    "models.store": "StoredModel",
    "native.tokenizer": "Tokenizer",
    "notes.survey": "NoteResult",
    "notes.tagger": "NoteTagger",
    "notices": "Diagnostic Progress",
    "plan.advice": "Adjustment Advice",
    "plan.options": "CacheType EngineOptions",
    "plan.params": "Params",
    "plan.report": "Estimate Plan",
    "plan.server": "server_command",
    "request": "Completion Message Request Score ScoreRequest Tool ToolCall",
    "sampling": "Sampling",
    "settings": "Mode Settings load_settings",
    "speech.words": "Removal",
    "text.decoding": "MAX_INPUT_BYTES decode_lines decode_text read_text",
    "text.document": "Document",
    "text.folders": "find_documents read_document",
    "text.tag_names": "read_vocabulary",
    "text.template": "ChatTemplate",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'llmkit' has no attribute '{name}'")
        globals()[name] = value = getattr(import_module(f"llmkit.core.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
