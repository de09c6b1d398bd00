"""The manifest's actions on the photos that are selected in darktable, and their results there."""

from collections.abc import Callable, Sequence
from pathlib import Path

from upkin import Library, Record, UpkinError
from upkin.core.wording import count
from upkin.hosts.darktable.gallery import Darktable, Image
from upkin.hosts.darktable.mailbox import Conversation, join_line
from upkin.menus.actions import Menu, Row, perform
from upkin.menus.darktable.hand_over import TURNS_AT_ONCE, HandOver
from upkin.menus.darktable.job import Job
from upkin.photos.names import is_photo
from upkin.photos.paths import all_canonical


class DarktableMenu(Menu):
    def __init__(self, library: Library, darktable: Darktable, conversation: Conversation) -> None:
        self._library, self._darktable, self._conversation = library, darktable, conversation
        self.progress = Job(conversation)
        self.lists_photos = not conversation.asked("in-browser")

    def perform(self, command: str) -> None:
        asked = {int(image): Path(*place) for image, *place in self._conversation.asked("photo")}
        selection = dict(zip(asked, all_canonical(asked.values()), strict=True))
        photos = [path for image, path in selection.items() if self._stands_for_photo(image, path)]
        if command in ("similar", "copies"):
            photos = list(selection.values())
        elif selection and not photos:
            raise UpkinError("Upkin follows a photo's first version, not its duplicates.")
        if command == "group":
            self._group_scenes(photos)
        else:
            perform(self._library, self, command, photos)

    def tell(self, message: str, *, obvious: bool = False) -> None:
        self._conversation.send("message", message)

    def confirmed(self, question: str, plan: str) -> bool:
        if [plan] in self._conversation.asked("confirmed"):
            return True
        self._conversation.send("question", question, plan)
        return False

    def show(self, photo: Path, title: str, rows: Sequence[Row]) -> None:
        for rank, row in enumerate(rows, 1):
            versions = self._darktable.versions(row.path)
            details = [str(row.path), row.details, "" if versions else "not in darktable's library"]
            label = f"{rank}. {row.path.name} · {row.remark}"
            image = versions[0].id if versions else ""
            self._conversation.send("match", image, label, "\n".join(filter(None, details)))
        self._conversation.send("matches", self._darktable.versions(photo)[0].id, title)

    def change(
        self, photos: Sequence[Path], how: Callable[[Sequence[Path]], list[Record]]
    ) -> list[Record]:
        records = []
        with self._library.stages(deciding=True) as stages:
            hand_over = HandOver(stages.syncer, self._darktable, self._conversation)
            self.progress.stage("Reading photos", len(photos))
            for added in stages.add(
                [path for path in photos if is_photo(path.name)], self.progress.advance
            ):
                stages.conclude(added)
            self.progress.stage("Updating photos", len(photos))
            # A few at a time, so that a cancel leaves no turn to be made later.
            for start in range(0, len(photos), TURNS_AT_ONCE):
                batch = list(photos[start : start + TURNS_AT_ONCE])
                records += how(batch)
                hand_over.carry_out(batch)
                self.progress.advance(len(batch))
            hand_over.run(self.progress)
            held = {str(path) for path, change in hand_over.pending().items() if change.turns}
        return [each if each.path in held else each._replace(pending=None) for each in records]

    def waiting(self, records: Sequence[Record]) -> str:
        return f"{count(len(records), 'photo')} will be turned when the lighttable is open."

    def refresh(self) -> None:
        with self._library.stages(deciding=True) as stages:
            HandOver(stages.syncer, self._darktable, self._conversation).run(self.progress)

    def add(self, paths: Sequence[Path]) -> str:
        orders = (join_line("change", "", path.parent, path.name, "") for path in paths)
        self._conversation.carry_out(b"".join(orders))
        return ""

    def _group_scenes(self, photos: Sequence[Path]) -> None:
        """Each scene with a selected photo becomes one of darktable's groups."""
        scenes = self._library.groups(photos, kind="scene")
        grouped = spared = 0
        for scene in scenes:
            paths = map(Path, sorted(scene.paths, key=lambda path: path != scene.best))
            frames = [versions[0] for path in paths if (versions := self._darktable.versions(path))]
            # A frame brings its RAW and its duplicates. A group of the user's own is left alone.
            shots = {Path(frame.name).stem for frame in frames}
            members = {each for frame in frames for each in self._darktable.grouped_with(frame)}
            if any(Path(name).stem not in shots for _, _, name in members):
                spared += 1
            elif frames[1:]:
                self._conversation.carry_out(_grouping(frames[0], members))
                grouped += 1
        message = f"Grouped {count(grouped, 'scene')}, each with its best frame on top."
        message = message if grouped else "No selected photo has other shots of its scene to join."
        self.tell(message + f" Left {spared:,} that you have grouped otherwise." * bool(spared))

    def _stands_for_photo(self, image: int, path: Path) -> bool:
        """False for a duplicate."""
        ids = [version.id for version in self._darktable.versions(path)]
        if image not in ids:
            raise UpkinError(
                f"{path.name} is not in {self._darktable.database.path}. If darktable runs on "
                "another library, run `upkin install darktable --library FILE`."
            )
        return image == ids[0]


def _grouping(best: Image, members: set[tuple[int, str, str]]) -> bytes:
    joining = (join_line("change", *each, "", f"=group={best.id}") for each in sorted(members))
    return b"".join(joining) + join_line("change", *best[:3], "", "=leader=true")
