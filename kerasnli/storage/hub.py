"""Finding a checkpoint's files, in a folder or on the Hugging Face hub. No TensorFlow here."""

import functools
import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kerasnli.constants import DEFAULT_LEAVES
from kerasnli.errors import InputError, NotFoundError
from kerasnli.files import file_digest
from kerasnli.storage.architecture import Architecture
from kerasnli.storage.manifest import Pin

logger = logging.getLogger(__name__)

CONFIG, TOKENIZER, WEIGHTS = FILES = ("config.json", "tokenizer.json", "model.safetensors")
DEFAULT_PIN = Pin(
    {
        CONFIG: "8d9f07bf7ba54a6fc3b1962483056f94c39dcf188db4cf61843e1c88f94b2342",
        TOKENIZER: "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964",
        WEIGHTS: "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
    },
    "a150876415327c80daeff35ca6f68f5ed8cf5c24",
)
_ALL_FILES = f"{CONFIG}, {TOKENIZER} and {WEIGHTS}"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_USUAL_FOLDERS = ("runs", "searches", "saved_models", "models", "checkpoints", "data", "out")


@dataclass(frozen=True)
class Checkpoint:
    """A DeBERTa-v3 on this machine.

    Attributes:
        name: Its name on the hub, or the absolute path of its folder.
        pin: What a run records, to find the very same files again.
    """

    name: str
    folder: Path
    architecture: Architecture
    pin: Pin


def find_checkpoint(name: str | Path, pin: Pin | None = None) -> Checkpoint:
    """Opens a folder, or else downloads what the hub has under that name and the cache lacks.

    Args:
        pin: The files that it must have, if a head was trained on it.

    Raises:
        InputError: It cannot be had, has another architecture, or is not the pinned one.
    """
    on_hub = is_hub_name(name)
    name, local = str(name), Path(name).expanduser()
    if local.is_dir():
        source: _Folder = _Folder(str(local.absolute()), pin)
    elif local.exists():
        raise InputError(f"the leaves {name} are a file. Give the folder that holds {_ALL_FILES}.")
    elif on_hub:
        source = _Hub(name, pin or (DEFAULT_PIN if name == DEFAULT_LEAVES else None))
    else:
        raise NotFoundError(
            f"there is no folder {name} for the leaves. Pass --leaves FOLDER (in Python, "
            f"leaves=FOLDER) with the one that holds {_ALL_FILES}."
        )
    config = source.checked(CONFIG)  # Another architecture is refused before the long download.
    architecture = Architecture.read(config, name)
    digests = {file: _digest(source.checked(file)) for file in FILES}
    return Checkpoint(source.name, config.parent, architecture, Pin(digests, source.revision))


def is_hub_name(name: str | Path) -> bool:
    """Whether something that is not on disk may be asked of the hub: it is not plainly a path."""
    if not isinstance(name, str) or not _HUB_NAME.fullmatch(name):
        return False
    owner = name.partition("/")[0]
    is_folder = owner.lower() in _USUAL_FOLDERS or Path(owner).is_dir()
    return name == DEFAULT_LEAVES or not (is_folder or name.endswith(".keras"))


class _Folder:
    def __init__(self, name: str, pin: Pin | None) -> None:
        self.name, self.revision = name, pin.revision if pin else None
        self._digests = pin.digests if pin else {}

    def checked(self, file: str) -> Path:
        """The path of one of the checkpoint's files, once it is there and is the pinned one."""
        path = self._path(file)
        if not self._is_pinned(path):
            raise InputError(
                f"{path} is not the file that the run was trained on: its SHA-256 is "
                f"{_digest(path)}, not {self._digests[file]}. It is damaged, or belongs to "
                "another checkpoint."
            )
        return path

    def _is_pinned(self, path: Path) -> bool:
        return path.name not in self._digests or _digest(path) == self._digests[path.name]

    def _path(self, file: str) -> Path:
        path = Path(self.name, file)
        if not path.is_file():
            raise InputError(
                f"the checkpoint in {self.name} has no {file}. {_conversion(self.name)}"
            )
        return path


class _Hub(_Folder):
    def _path(self, file: str) -> Path:
        path = self._download(file, again=False)
        if not self._is_pinned(path):
            logger.warning("%s is damaged, and is downloaded again.", path)
            path = self._download(file, again=True)
        self.revision = path.parent.name  # The cache has a folder for each commit.
        return path

    def _download(self, file: str, again: bool) -> Path:
        import huggingface_hub as hub

        place: dict[str, Any] = {"repo_id": self.name, "filename": file, "revision": self.revision}
        try:
            if not again and isinstance(cached := hub.try_to_load_from_cache(**place), str):
                return Path(cached)  # With no request, which any download would make.
            if file == WEIGHTS:
                cache = hub.constants.HF_HUB_CACHE
                logger.info("Downloading the checkpoint %s to %s.", self.name, cache)
            return Path(hub.hf_hub_download(**place, force_download=again))
        except hub.errors.RepositoryNotFoundError:
            raise NotFoundError(
                f"cannot find {self.name}: there is no such folder, and the hub has no open model "
                "of that name."
            ) from None
        except hub.errors.LocalEntryNotFoundError:
            cause = "it is not in the cache, and the hub cannot be reached or does not give it"
        except hub.errors.EntryNotFoundError:
            raise InputError(f"{self.name} has no {file}. {_conversion(self.name)}") from None
        except Exception as error:  # Its HTTP library's errors have no base class but this.
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise InputError(
            f"could not download {file} of {self.name}: {cause}. To do without the network, fetch "
            f"{_ALL_FILES} from https://huggingface.co/{self.name}/tree/{self.revision or 'main'} "
            "into one folder, and pass --leaves FOLDER (in Python, leaves=FOLDER). Or use the "
            'smaller model that is in the package: --run shipped (in Python, load("shipped")).'
        )


def _conversion(name: str) -> str:
    return (
        f"It needs {_ALL_FILES}. To convert from pytorch_model.bin, shards or spm.model, run this "
        f"with transformers and use the new folder: AutoTokenizer.from_pretrained({name!r})"
        f".save_pretrained('converted'); AutoModelForSequenceClassification.from_pretrained("
        f"{name!r}).save_pretrained('converted', max_shard_size='50GB')"
    )


def _digest(path: Path) -> str:
    try:
        status = path.stat()
        return _remembered_digest(path.resolve(), status.st_size, status.st_ctime_ns)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None


@functools.lru_cache(maxsize=16)
def _remembered_digest(path: Path, size: int, changed: int) -> str:
    return file_digest(path)
