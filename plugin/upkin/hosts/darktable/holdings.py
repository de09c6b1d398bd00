"""The user's own values in darktable's library, and errands that wait for its script.

An errand is one file for each photo that says how the photo should end up, so carrying it out
twice, or after the user has been there, does no harm.
"""

import contextlib
import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from filelock import FileLock

from upkin.core.atomic import write_atomically
from upkin.core.manifest import load_manifest
from upkin.hosts.darktable import mailbox
from upkin.hosts.darktable.gallery import Darktable, Image
from upkin.hosts.darktable.mailbox import join_line
from upkin.hosts.holdings import Held, Holdings, as_stored, by_folder, place_text
from upkin.metadata.annotations import Annotations
from upkin.metadata.flip import flip_of_orientation

_COLOURS = ("red", "yellow", "green", "blue", "purple")
_TEXTS = ("creator", "publisher", "title", "caption", "rights", "notes", "version_name")
"""By their key in `meta_data`."""
_HANDED_ON = {"rating", "label", "title", "caption", "creator", "rights", "date", "place"}
_MADE_UP = ("rating", "date")
_REJECTED = 8
_NOT_INSTALLED = "darktable has it, and can only be told once you run `upkin install darktable`"


@dataclass
class _Errand:
    path: str
    values: dict[str, str] = field(default_factory=dict)
    """What each should be; "" for nothing."""
    replaces: dict[str, list[str]] = field(default_factory=dict)
    """What may give way to it."""
    keywords: dict[str, bool] = field(default_factory=dict)
    present: bool | None = None


class DarktableHoldings(Holdings):
    def __init__(self, darktable: Darktable) -> None:
        self._darktable = darktable
        self._errands, self._aside = mailbox.folder() / "errands", mailbox.folder() / "aside"
        self._replaced = mailbox.folder() / "replaced"

    def held(self, paths: Sequence[Path]) -> dict[Path, Held]:
        found = {}
        for folder, photos in by_folder(paths).items():
            images = self._darktable.images(folder, photos[0].name if len(photos) == 1 else None)
            for path in (path for path in photos if path.name in images):
                first, *duplicates = images[path.name]
                values, keywords = self._own(first, path)
                errand = self._errand(path)
                values |= _due(errand, values)
                keywords = {
                    tag
                    for tag, on in (dict.fromkeys(keywords, True) | errand.keywords).items()
                    if on
                }
                handed_on = {
                    key: text for key, text in values.items() if text and key in _HANDED_ON
                }
                extras = (
                    f"the {key} {text!r} in darktable"
                    for key, text in values.items()
                    if key not in _HANDED_ON
                )
                found[path] = Held(
                    Annotations(handed_on, frozenset(keywords)),
                    frozenset(extras),
                    ("edited in darktable",) * first.edited
                    + ("has duplicates in darktable",) * bool(duplicates),
                    None if self._darktable.installed else _NOT_INSTALLED,
                )
        for other in self._darktable.workspaces:
            elsewhere = f"darktable has it in {other.database.path.name}, which is not open"
            for path, held in DarktableHoldings(other).held(paths).items():
                found[path] = found.get(path, held)._replace(obstacle=elsewhere)
        return found

    def refusal(self, keeper: Path, annotations: Annotations, spare: Path) -> str | None:
        if not annotations or not self._darktable.records(str(keeper.parent), keeper.name):
            return None
        if not self._darktable.installed:
            return _NOT_INSTALLED
        labels = annotations.values.get("label", "red").split(",")
        unknown = [f"colour label {label}" for label in labels if label not in _COLOURS]
        unknown += sorted(annotations.values.keys() - _HANDED_ON) + ["faces"] * bool(
            annotations.faces
        )
        return f"darktable, which has the keeper, knows no {unknown[0]}" if unknown else None

    def give(self, keeper: Path, annotations: Annotations, spare: Path) -> bool:
        return self._change(keeper, annotations, giving=True)

    def take_back(self, keeper: Path, annotations: Annotations) -> bool:
        return self._change(keeper, annotations, giving=False)

    def left(self, paths: Sequence[Path]) -> None:
        for path in paths if self._darktable.installed else ():
            if self._darktable.versions(path) or self._errand(path).present:
                with self._editing(path) as errand:
                    errand.present = False

    def returned(self, paths: Sequence[Path]) -> None:
        for path in paths if self._darktable.installed else ():
            if self._errand(path).present is not None or _file(self._aside, path).exists():
                with self._editing(path) as errand:
                    errand.present = True

    def run_errands(self, carry_out: Callable[[bytes], None], at_once: int) -> None:
        files = sorted(self._errands.glob("*.json"))
        for start in range(0, len(files), at_once):
            batch = {file: file.read_bytes() for file in files[start : start + at_once]}
            errands = [_Errand(**json.loads(text)) for text in batch.values()]
            if orders := b"".join(map(self._orders, errands)):
                carry_out(orders)
            for (file, text), errand in zip(batch.items(), errands, strict=True):
                path = Path(errand.path)
                with self._lock():
                    if file.read_bytes() == text and self._is_done(errand):
                        file.unlink()
                        if errand.present:
                            _file(self._aside, path).unlink(missing_ok=True)

    def orders(self) -> bytes:
        """For all errands, for a script that has to run without Upkin."""
        texts = (file.read_bytes() for file in sorted(self._errands.glob("*.json")))
        return b"".join(self._orders(_Errand(**json.loads(text))) for text in texts)

    def _change(self, path: Path, annotations: Annotations, *, giving: bool) -> bool:
        if not (self._darktable.installed and self._darktable.records(str(path.parent), path.name)):
            return False
        with self._editing(path) as errand:
            if giving and (versions := self._darktable.versions(path)):
                values, own = self._all(versions[0])[0], self._own(versions[0], path)[0]
                made_up = {key: values.get(key, "") for key in _MADE_UP if key not in own}
                self._replaced.mkdir(mode=0o700, exist_ok=True)
                write_atomically(
                    _file(self._replaced, path), json.dumps(self._earlier(path) | made_up).encode()
                )
            for key, value in annotations.values.items():
                value = as_stored(key, value)
                errand.values[key] = value if giving else ""
                errand.replaces.setdefault(key, []).append("" if giving else value)
            errand.keywords |= dict.fromkeys(annotations.keywords, giving)
        return True

    def _orders(self, errand: _Errand) -> bytes:
        path, snapshot = Path(errand.path), _file(self._aside, Path(errand.path))
        if not (versions := self._darktable.versions(path)):
            if not (errand.present and snapshot.exists() and path.exists()):
                return b""
            flip, *fields = json.loads(snapshot.read_bytes())
            # Its sidecar, where darktable writes one, brings the history back.
            flip = "" if os.path.exists(f"{path}.xmp") else flip
            return join_line("change", "", path.parent, path.name, flip, *fields)
        image = versions[0]
        if errand.present is False and not os.path.lexists(path):
            values, keywords = self._all(image)
            flip = flip_of_orientation(image.orientation).hex() if image.orientation else ""
            self._aside.mkdir(mode=0o700, exist_ok=True)
            fields = [flip, *_fields(values), *(f"+{keyword}" for keyword in keywords)]
            write_atomically(snapshot, json.dumps(fields).encode(), mode=0o600)
            return join_line("change", image.id, image.folder, image.name, "", "=present=false")
        values, keywords = self._own(image, path)
        earlier = {"rating": "0"} | self._earlier(path)
        due = {key: value or earlier.get(key, "") for key, value in _due(errand, values).items()}
        tags = [
            f"{'-+'[on]}{tag}" for tag, on in errand.keywords.items() if on != (tag in keywords)
        ]
        fields = [*_fields(due), *tags]
        return (
            join_line("change", image.id, image.folder, image.name, "", *fields) if fields else b""
        )

    def _is_done(self, errand: _Errand) -> bool:
        """One for a photo that is out of reach, or in another workspace, waits."""
        path = Path(errand.path)
        if not self._darktable.versions(path):
            return errand.present is False and _file(self._aside, path).exists()
        return not self._orders(errand)

    def _all(self, image: Image) -> tuple[dict[str, str], set[str]]:
        def query(connection: sqlite3.Connection) -> tuple[dict[str, str], set[str]]:
            def rows(sql: str) -> list[tuple]:
                return connection.execute(sql, (image.id,)).fetchall()

            values = {
                _TEXTS[key] if key < len(_TEXTS) else f"field {key}": text.strip()
                for key, text in rows("SELECT key, value FROM meta_data WHERE id = ? AND key != 7")
                if (text or "").strip()
            }
            columns = "flags, datetime_taken, latitude, longitude"
            for flags, date, *place in rows(f"SELECT {columns} FROM images WHERE id = ?"):
                stars = (flags or 0) & 7
                values["rating"] = "-1" if (flags or 0) & _REJECTED or stars > 5 else str(stars)
                if isinstance(date, int) and date > 0:
                    values["date"] = _date_text(datetime.min + timedelta(microseconds=date))
                if None not in place:
                    values["place"] = place_text(*place)
            labels = rows("SELECT color FROM color_labels WHERE imgid = ?")
            values["label"] = ",".join(sorted(_COLOURS[colour] for (colour,) in labels))
            tags = rows(
                "SELECT name FROM tagged_images JOIN data.tags ON id = tagid WHERE imgid = ?"
            )
            not_the_users = ("darktable|", f"{load_manifest().tags.root}|")
            return values, {
                tag for (tag,) in tags if not tag.startswith(not_the_users)
            } - image.tags

        return self._darktable.database.read(query) or ({}, set())

    def _own(self, image: Image, path: Path) -> tuple[dict[str, str], set[str]]:
        values, keywords = self._all(image)
        made_up = {
            ("rating", "0"),
            *((key, self._default(key, path)) for key in _MADE_UP),
        }
        return {
            key: text for key, text in values.items() if text and (key, text) not in made_up
        }, keywords

    def _default(self, key: str, path: Path) -> str:
        """What an import gives a photo that says nothing."""
        if key == "date" and path.exists():
            return _date_text(datetime.fromtimestamp(path.stat().st_mtime))
        return str(self._darktable.first_rating) if key == "rating" else ""

    def _earlier(self, path: Path) -> dict[str, str]:
        """The made-up values that ours have replaced."""
        file = _file(self._replaced, path)
        return dict(json.loads(file.read_bytes())) if file.exists() else {}

    def _errand(self, path: Path) -> _Errand:
        try:
            return _Errand(**json.loads(_file(self._errands, path).read_bytes()))
        except FileNotFoundError:
            return _Errand(str(path))

    @contextlib.contextmanager
    def _editing(self, path: Path) -> Iterator[_Errand]:
        mailbox.create()
        self._errands.mkdir(mode=0o700, exist_ok=True)
        with self._lock():
            yield (errand := self._errand(path))
            write_atomically(
                _file(self._errands, path), json.dumps(asdict(errand)).encode(), mode=0o600
            )
        mailbox.raise_flag()

    def _lock(self) -> FileLock:
        return FileLock(mailbox.folder() / "errands.lock")


def _due(errand: _Errand, values: dict[str, str]) -> dict[str, str]:
    return {
        key: value
        for key, value in errand.values.items()
        if value != values.get(key, "") and values.get(key, "") in errand.replaces[key]
    }


def _fields(values: dict[str, str]) -> list[str]:
    """As lua/changes.lua sets them: `=NAME=VALUE`, by the names that a script has for them."""
    named: dict[str, str] = {}
    for key, value in values.items():
        if key == "label":
            named |= {colour: str(colour in value.split(",")).lower() for colour in _COLOURS}
        elif key == "place":
            named["latitude"], _, named["longitude"] = value.partition(",")
        elif key == "date":
            named["exif_datetime_taken"] = value.replace("-", ":").replace("T", " ")
        elif key == "rating" or key in _TEXTS:
            named["description" if key == "caption" else key] = value
    return [f"={name}={value}" for name, value in named.items()]


def _date_text(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def _file(folder: Path, photo: Path) -> Path:
    return folder / f"{hashlib.sha256(os.fsencode(photo)).hexdigest()[:24]}.json"
