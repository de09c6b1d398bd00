"""One run for darktable's script, from its request to the last message."""

import contextlib
from pathlib import Path

from upkin import Library
from upkin.core.errors import IndexDamagedError, UpkinError
from upkin.core.manifest import COMMANDS, load_manifest
from upkin.core.settings import load_settings, save_settings
from upkin.hosts.darktable import additions, preferences
from upkin.hosts.darktable.gallery import NAME, Darktable
from upkin.hosts.darktable.mailbox import Abandoned, Cancelled, Conversation
from upkin.hosts.installation import load_installation
from upkin.library.history import coming_from
from upkin.menus.darktable.catch_up import CatchUp
from upkin.menus.darktable.menu import DarktableMenu


def answer(ask: Path) -> None:
    """Do what the file asks. An expected failure is shown in darktable, and raised."""
    with Conversation(ask) as conversation, contextlib.suppress(Abandoned):
        try:
            try:
                _work(conversation)
            except IndexDamagedError as error:
                conversation.send("message", error)
                _work(conversation)
        except Cancelled:
            conversation.send("message", "Stopped. The work done so far is kept.")
        except (UpkinError, OSError) as error:
            conversation.send("failure", error)
            raise


def _work(conversation: Conversation) -> None:
    ((command,),) = conversation.asked("command")
    _exchange_settings(conversation)
    with coming_from(NAME), Library() as library:
        darktable = Darktable(load_installation(NAME))
        if not darktable.installed:
            raise UpkinError("Upkin is not set up for darktable. Run `upkin install darktable`.")
        additions.add(darktable.database, load_manifest().tags.root)
        if command in COMMANDS:
            DarktableMenu(library, darktable, conversation).perform(command)
        else:
            _catch_up(library, darktable, conversation, command)


def _exchange_settings(conversation: Conversation) -> None:
    manifest = load_manifest()
    if changed := {fields[0]: fields[1] for fields in conversation.asked("setting")}:
        save_settings(preferences.from_texts(changed, manifest))
    settings = load_settings()
    for key, text in preferences.as_texts(settings, manifest).items():
        conversation.send("setting", key, text)
    if conversation.asked("script"):
        tags = manifest.tags
        conversation.send("turn-tags", tags.right, tags.left, tags.upside_down, tags.check)


def _catch_up(
    library: Library, darktable: Darktable, conversation: Conversation, command: str
) -> None:
    """`start` and `catch-up` go through the whole library, `refresh` through what has changed."""
    if command == "start":
        # Later, darktable's undo could attach a deleted tag's id when another tag has taken it.
        for tag, used in darktable.tags().items():
            if not used:
                conversation.send("unused", tag)
    with library.stages() as stages:
        catch_up = CatchUp(stages, darktable, conversation)
        catch_up.run(everything=command != "refresh")
    if command == "catch-up":
        conversation.send("message", "Up to date.")
    catch_up.job.report_errors()
