"""The director's one function: a brief and any LLM in, a scene out."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import StagewrightError
from ..scene import Scene, solve, validate_scene
from .builtin import LocalModel
from .chat import Llm, Request, ask
from .edit_interview import BUILT_IN_EDITS, interview_edit
from .editing import apply_edit
from .instructions import edit_request, plan_request
from .interview import interview
from .movi import movi_request
from .replies import read_edit, read_reply, stage_plan
from .summary import SUMMARY_FRAMES
from .wording import is_english

if TYPE_CHECKING:
    from PIL.Image import Image

METHODS = ("default", "MOVi")
MAX_PROMPT = 4000  # characters


@dataclass(frozen=True)
class Brief:
    prompt: str  # the shot, or with a scene, the change to make
    method: str = "default"
    seed: int = 0
    image: "Image | None" = None
    scene: Scene | None = None
    reply: str = ""  # another LLM's, which is read in place of asking one


def direct(brief: Brief, opener: Callable[[], AbstractContextManager[Llm]]) -> Scene:
    """The LLM is opened only once the brief is known to be sound and to need one, and is closed before this returns."""
    if len(brief.prompt) > MAX_PROMPT:
        raise StagewrightError(
            f"prompt has {len(brief.prompt):,} characters, past the limit of {MAX_PROMPT:,}. Say here who does what, "
            "and wire the long text to Attention Reweight Patch's prompt."
        )
    validate_scene({"prompt": brief.prompt, "objects": ()}, "The shot")  # before an LLM meets a broken character
    if brief.reply.strip():
        return _read(brief, brief.reply, "reply")
    if not brief.prompt.strip() and brief.image is None:
        if brief.scene is None:
            raise StagewrightError('prompt is empty. Describe the shot, such as "a dog pushes a ball".')
        return brief.scene
    if brief.method == "MOVi" and (brief.image or brief.scene):
        raise StagewrightError("method MOVi plans from words alone. Choose default, or unplug image and scene.")
    with opener() as llm:
        if isinstance(llm, LocalModel) and brief.method != "MOVi":
            return _interview(llm, brief)
        return ask(llm, request_for(brief), lambda reply: _read(brief, reply, "the reply"))


def _interview(model: LocalModel, brief: Brief) -> Scene:
    if brief.image is not None:
        raise StagewrightError(
            f"llm {model.name!r} cannot see image. Choose a profile with a vision model or wire one to clip. Or unplug "
            "image, box the objects in Scene Graph Builder, and wire that scene here."
        )
    if not is_english(brief.prompt):
        raise StagewrightError(
            f"prompt is {brief.prompt!r:.60}, and llm {model.name!r} reads only English. Write it in English, or "
            "choose a profile."
        )
    if brief.scene is None:
        return stage_plan(interview(model, brief.prompt), None, "the plan", brief.seed)
    motion = solve(brief.scene, SUMMARY_FRAMES)
    edited = apply_edit(motion, interview_edit(model, motion, brief.prompt), brief.seed)
    if edited == brief.scene:
        raise StagewrightError(f"prompt asks {brief.prompt!r:.80}, which changes nothing. {BUILT_IN_EDITS}")
    return edited


def request_for(brief: Brief) -> Request:
    """What is asked of an LLM that can write a whole answer."""
    if brief.method == "MOVi":
        return movi_request(brief.prompt.strip(), brief.seed)
    if brief.scene is None:
        return plan_request(brief.prompt.strip(), brief.seed, brief.image)
    return edit_request(solve(brief.scene, SUMMARY_FRAMES), brief.prompt.strip(), brief.seed, brief.image)


def _read(brief: Brief, reply: str, source: str) -> Scene:
    if brief.scene is not None:
        return read_edit(reply, solve(brief.scene, SUMMARY_FRAMES), source, brief.seed)
    scene = read_reply(reply, brief.image.size if brief.image else None, source, brief.seed)
    return scene.model_copy(update={"prompt": brief.prompt}) if brief.prompt.strip() else scene
