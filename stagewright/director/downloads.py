"""Models from Hugging Face, with progress and Cancel."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import StagewrightError
from .progress import Progress, wait_for


@dataclass(frozen=True)
class Download:
    repository: str
    gigabytes: float
    files: Sequence[str]

    def folder(self, progress: Progress) -> Path:
        """In Hugging Face's cache. The network is used only while a file is missing.

        Cancel ends the run and lets the download go on, so that the next run finds it done or waits for the rest.
        """
        from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

        cached = [try_to_load_from_cache(self.repository, file) for file in self.files]
        if all(isinstance(path, str) for path in cached):
            return Path(cached[0]).parent
        store = Path(constants.HF_HUB_CACHE) / f"models--{self.repository.replace('/', '--')}"
        doing = f"Downloading {self.repository.partition('/')[2]} ({self.gigabytes:.1f} GB, once)"

        def tick() -> None:
            try:
                size = sum(part.stat().st_size for part in store.glob("blobs/*"))
            except FileNotFoundError:  # a finished part was just renamed
                return
            progress(doing, min(size / 1e9 / self.gigabytes, 1))

        try:
            paths = wait_for(lambda: [hf_hub_download(self.repository, file) for file in self.files], tick)
        except Exception as error:  # the hub's client raises its own errors, and those of its HTTP library
            raise StagewrightError(
                f"{self.repository} could not be downloaded from Hugging Face: {type(error).__name__}. Check the "
                f"connection, and that {constants.HF_HUB_CACHE} has {self.gigabytes:.1f} GB free. Then run again."
            ) from None
        return Path(paths[0]).parent
