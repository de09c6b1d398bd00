"""One run for darktable's script, from its request to the last message."""

import contextlib
from pathlib import Path

from upkin.core.errors import IndexDamagedError, UpkinError
from upkin.core.manifest import COMMANDS, load_manifest
from upkin.core.settings import Settings, load_settings, save_settings
from upkin.hosts.darktable import preferences, privacy
from upkin.hosts.darktable.gallery import NAME, Darktable
from upkin.hosts.darktable.mailbox import Abandoned, Cancelled, Conversation
from upkin.hosts.installation import load_installation
from upkin.library.library import Library, open_library
from upkin.menus.darktable.actions import Actions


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
    settings = _exchange_settings(conversation)
    installation = load_installation(NAME)
    if installation is None:
        raise UpkinError("Upkin is not set up for darktable. Run `upkin install darktable`.")
    catalogue = Darktable(installation)
    privacy.make_private(catalogue.database, load_manifest().tags.root)
    with open_library() as library:
        if command not in COMMANDS:
            _catch_up(library, settings, catalogue, conversation, command)
        elif command == "similar":
            Actions(library, settings, catalogue, conversation).find_similar()
        else:
            Actions(library, settings, catalogue, conversation).turn(undo=command == "undo")


def _exchange_settings(conversation: Conversation) -> Settings:
    manifest = load_manifest()
    if changed := {fields[0]: fields[1] for fields in conversation.asked("setting")}:
        save_settings(preferences.from_texts(changed, manifest))
    settings = load_settings()
    for key, text in preferences.as_texts(settings, manifest).items():
        conversation.send("setting", key, text)
    return settings


def _catch_up(
    library: Library,
    settings: Settings,
    catalogue: Darktable,
    conversation: Conversation,
    command: str,
) -> None:
    """`start` and `catch-up` go through the whole library, `refresh` through what has changed."""
    from upkin.core.workers import Workers
    from upkin.indexing.scan import Stages
    from upkin.menus.darktable.catch_up import CatchUp
    from upkin.orientation.engines import ENGINES

    if command == "start":
        # Later, darktable's undo could attach a deleted tag's id when another tag has taken it.
        for tag, used in catalogue.tags().items():
            if not used:
                conversation.send("unused", tag)
    at_least_as_good = ENGINES[: ENGINES.index(settings.engine) + 1]
    with Workers() as workers:
        stages = Stages(library, settings, workers, at_least_as_good)
        catch_up = CatchUp(stages, catalogue, conversation)
        catch_up.run(everything=command != "refresh")
    if command == "catch-up":
        conversation.send("message", "Up to date.")
    catch_up.job.report_errors()
