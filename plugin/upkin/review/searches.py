"""Searches for a file that need not be indexed: one that was dropped in, or that a host named."""

import secrets
import shutil
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from upkin import Library, Matches, PhotoError, UpkinError
from upkin.photos.names import is_photo, suffix
from upkin.review.address import review_folder

UPLOAD_BYTES = 300_000_000
_REMEMBERED = 32
_MORE = 60


@dataclass
class Search:
    name: str
    done: threading.Event = field(default_factory=threading.Event)
    thumbnail: bytes | None = None
    found: Matches | None = None
    problem: str = "The search failed unexpectedly."
    """Why nothing was `found`."""


def look_for(library: Library, photo: str | Path) -> Matches:
    """More than the settings ask for, since a dropped file is gone when the user wants more."""
    return library.similar(photo, max(_MORE, library.settings().matches))


class Searches:
    """The latest ones, in memory alone. They run one after another, since each loads the model."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._searches: dict[str, Search] = {}
        self._adding = threading.Lock()
        self._searching = threading.Lock()

    def get(self, key: str) -> Search | None:
        return self._searches.get(key)

    def start(self, photo: Path) -> str:
        """Returns the search's key at once."""
        search = Search(photo.name)
        threading.Thread(target=self._run, args=(search, photo), daemon=True).start()
        return self._add(search)

    def upload(self, name: str, content: IO[bytes]) -> str:
        """Returns the search's key when it is done, and the file is gone again."""
        search = Search(name)
        with tempfile.TemporaryDirectory(dir=review_folder("uploads")) as folder:
            # The ending tells a RAW from the TIFF that it looks like.
            photo = Path(folder, f"dropped.{suffix(name)}" if is_photo(name) else "dropped")
            photo.touch(0o600)
            with photo.open("wb") as file:
                shutil.copyfileobj(content, file)
            self._run(search, photo)
        if search.found is None:
            raise UpkinError(search.problem)
        return self._add(search)

    def _add(self, search: Search) -> str:
        key = secrets.token_hex(8)
        with self._adding:
            self._searches[key] = search
            if len(self._searches) > _REMEMBERED:
                del self._searches[next(iter(self._searches))]
        return key

    def _run(self, search: Search, photo: Path) -> None:
        try:
            with self._searching:
                search.thumbnail = self._library.thumbnail_of_file(photo)
                search.found = look_for(self._library, photo)
        except PhotoError as error:
            search.problem = f"Cannot read {search.name}: {error}."
        except (UpkinError, OSError) as error:
            search.problem = str(error)
        finally:
            search.done.set()
