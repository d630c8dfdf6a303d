"""Which models the station uses: those in station.toml, as changed by `load` and `unload`."""

import hashlib
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from fielddaemon.errors import UserError
from fielddaemon.station.messages import ModelStatus
from fielddaemon_models.errors import ModelError

if TYPE_CHECKING:
    from fielddaemon_models.runtime import Model

log = logging.getLogger(__name__)


def open_model(path: Path) -> "Model":
    """Runs its self-test too."""
    from fielddaemon_models.runtime import Model  # a station that only collects saves onnxruntime's memory

    return Model.load(path)


def add_model(models: Sequence["Model"], model: "Model", path: Path) -> list["Model"]:
    for other in models:
        if set(model.columns) & set(other.columns):
            raise UserError(
                f"{path} is named {model.info.name}, which clashes with the model {other.info.name}: "
                "list each file once, or train one again with another --name."
            )
    return [*models, model]


def open_models(paths: Sequence[Path]) -> list["Model"]:
    models: list[Model] = []
    for path in paths:
        models = add_model(models, open_model(path), path)
    return models


class Memory(Protocol):
    """The journal's."""

    def recall(self, name: str) -> Any: ...
    def remember(self, name: str, value: object) -> None: ...


class ModelRegistry:
    """A `load` or `unload` holds until station.toml gives a different file for that name."""

    def __init__(self, paths: Sequence[Path], state_dir: Path, memory: Memory) -> None:
        self._memory = memory
        self._folder = state_dir / "models"
        self.loaded = open_models(paths)  # replaced as a whole, for other threads
        self.lost: list[ModelStatus] = []  # loaded ones whose copy cannot be used; no other stands in for them
        self._configured = {model.info.name: model.sha256 for model in self.loaded}
        # By name: the chosen file's hash, or None for no model; and the hash that station.toml gave at the time.
        remembered: dict[str, list[str | None]] = memory.recall("models") or {}
        self._choices = {name: pair for name, pair in remembered.items() if pair[1] == self._configured.get(name)}
        if self._choices != remembered:
            memory.remember("models", self._choices)
        for name, (chosen, _) in self._choices.items():
            self.loaded = self._without(name)
            if chosen and (model := self._open_copy(name, chosen)):
                self.loaded = add_model(self.loaded, model, self._copy(chosen))

    def load(self, path: Path) -> str:
        """Returns a sentence that says what it did."""
        model = open_model(path)
        name, others = model.info.name, self._without(model.info.name)
        outcome = "replaces the earlier model" if len(others) < len(self.loaded) else "is loaded"
        models = add_model(others, model, path)
        self._keep(path, model.sha256)
        self._choose(name, model.sha256, models)
        return f"{name} ({model.sha256[:12]}) passed its self-test, and {outcome}."

    def unload(self, name: str) -> None:
        if len(others := self._without(name)) == len(self.loaded) and all(each.name != name for each in self.lost):
            raise UserError(f"No model is named {name}: see their names in the status.")
        self._choose(name, None, others)

    def _open_copy(self, name: str, sha256: str) -> "Model | None":
        with suppress(ModelError, OSError):
            if (model := open_model(self._copy(sha256))).sha256 == sha256:
                return model
        problem = f"The station's copy of the model {name} is missing or damaged: load the model again, or unload it."
        log.warning(problem)
        self.lost.append(ModelStatus(name=name, unit="", sha256=sha256, problem=problem))
        return None

    def _without(self, name: str) -> list["Model"]:
        return [model for model in self.loaded if model.info.name != name]

    def _copy(self, sha256: str) -> Path:
        return self._folder / f"{sha256}.onnx"

    def _keep(self, path: Path, sha256: str) -> None:
        """The original may be on a stick that is about to be pulled."""
        draft = self._copy("draft")
        try:
            self._folder.mkdir(exist_ok=True)
            with draft.open("wb") as file:
                file.write(path.read_bytes())
                file.flush()
                os.fsync(file.fileno())
            if hashlib.sha256(draft.read_bytes()).hexdigest() != sha256:
                raise UserError(f"{path} changed while it was read: load it again.")
            draft.replace(self._copy(sha256))
            if os.name == "posix":
                folder = os.open(self._folder, os.O_RDONLY)
                os.fsync(folder)
                os.close(folder)
        except OSError as error:
            raise UserError(f"Cannot keep the model in {self._folder} ({error.strerror}): make room there.") from error

    def _choose(self, name: str, sha256: str | None, models: list["Model"]) -> None:
        choices = self._choices | {name: [sha256, self._configured.get(name)]}
        self._memory.remember("models", choices)
        self._choices, self.loaded = choices, models
        self.lost = [each for each in self.lost if each.name != name]
