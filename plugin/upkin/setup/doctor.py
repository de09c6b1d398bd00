"""Checking Upkin's own files for `upkin doctor`, without changing or fetching anything."""

import contextlib

from upkin.core.errors import UpkinError
from upkin.core.locations import cache_folder, settings_file, state_folder
from upkin.core.manifest import load_manifest
from upkin.core.settings import Settings, load_settings
from upkin.features.backbone.weights import built_model
from upkin.hosts.host import Finding
from upkin.library import index, journal
from upkin.library.library import is_sound, open_library
from upkin.orientation.engines import model_version
from upkin.setup.diagnosis import diagnose_hosts
from upkin.setup.service.control import service_findings


def all_findings() -> list[Finding]:
    findings = _own_findings() + diagnose_hosts(load_manifest())
    with contextlib.suppress(UpkinError):  # a damaged install record, which is listed already
        findings += service_findings()
    return findings


def _own_findings() -> list[Finding]:
    try:
        settings = load_settings()
    except UpkinError as error:
        return [Finding("fault", str(error)), *_library()]
    source = settings_file() if settings_file().exists() else "the defaults"
    findings = [Finding("ok", f"Settings: {source}."), _model(settings), *_library()]
    for folder in settings.folders:
        if not folder.is_dir():
            remedy = f"Mount it, or take it out of `folders` in {settings_file()}."
            findings.append(Finding("fault", f"The watched folder {folder} is missing.", remedy))
    return findings


def _model(settings: Settings) -> Finding:
    try:
        model_version(settings.engine)
    except OSError as error:
        return Finding("fault", f"{error.filename} is missing.", "Reinstall Upkin.")
    if settings.engine == "full" and not built_model():
        return Finding(
            "note",
            f"The full engine's model is not in {cache_folder()} yet, or is damaged.",
            'The next scan fetches it. Offline, set `weights` or engine = "classic".',
        )
    return Finding("ok", f"The {settings.engine} engine is ready.")


def _library() -> list[Finding]:
    remedies = {
        state_folder() / index.FILE_NAME: "Delete it and scan again. Your decisions are not in it.",
        state_folder() / journal.FILE_NAME: "It holds your decisions: restore it from a backup, "
        "or move it away to start without them.",
    }
    present = [path for path in remedies if path.exists()]
    if not present:
        return [Finding("note", "There is no index yet.", "Run `upkin scan FOLDER`.")]
    if damaged := [path for path in present if not is_sound(path)]:
        return [Finding("fault", f"{path} is damaged.", remedies[path]) for path in damaged]
    try:
        with open_library():
            return [Finding("ok", f"The index and the journal in {state_folder()} are sound.")]
    except UpkinError as error:
        return [Finding("fault", str(error))]
